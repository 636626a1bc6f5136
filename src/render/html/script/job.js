// The panel for one job: use against request, findings, series and particulars.

import { button, byId, captions, el, fill, meter, stateBadge } from "./dom.js";
import {
  counted,
  formatAmount,
  formatBytes,
  formatCount,
  formatEnergy,
  formatInstant,
  formatPercent,
} from "./format.js";
import { showJobCharts } from "./job_charts.js";
import { partTables } from "./job_parts.js";
import { allJobs, findingsOf, hasFailed, hasSeries, jobLabel, partsOf, report } from "./jobs.js";
import {
  CAVEATS,
  cpuEfficiency,
  cpusUsed,
  GPU_MEASURES,
  gpuEfficiency,
  hasGpus,
  MEASURES,
  memoryEfficiency,
  ratioOf,
} from "./measures.js";
import { NO_FILTERS, state, update } from "./state.js";
import { factList } from "./tooltip.js";

const PARTICULARS = {
  user: "User",
  host: "Host",
  gpu_model: "GPU model",
  cluster: "Cluster",
  scheduler: "Scheduler",
  workflow: "Workflow",
  cycle: "Cycle",
  exit_status: "Exit status",
  nodes: "Nodes",
  nodes_seen: "Nodes seen",
  scope: "Scope",
  memory_source: "Memory from",
  cpu_source: "CPU from",
  tags: "Tags",
};

// `whole` is what it was granted, in words, or null.
function gauge(measure, job, ratio, whole, isCause) {
  const share = ratio === null ? `limit: ${whole}` : `${formatPercent(ratio)} of ${whole}`;
  return el(
    "div.gauge",
    {},
    el("span.muted", {}, measure.title),
    el("strong", {}, measure.format(measure.used(job))),
    ratio !== null && meter(ratio, isCause ? "bad" : "used"),
    el("span.muted", {}, whole === null ? "no known limit" : share),
  );
}

function gauges(job) {
  const { memory, cpu, wall } = MEASURES;
  const limitOf = (measure) => (measure.limit(job) > 0 ? measure.format(measure.limit(job)) : null);
  const timeShare = ratioOf(job.wall_ms, job.time_limit_ms);
  const { memory: gpuMemory, time: gpuTime } = GPU_MEASURES;
  const gpuMemoryShare = ratioOf(gpuMemory.used(job), gpuMemory.limit(job));
  return el(
    "div.gauges",
    {},
    gauge(memory, job, memoryEfficiency(job), limitOf(memory), job.state === "oom"),
    gauge(cpu, job, cpuEfficiency(job), job.cpus > 0 ? counted(job.cpus, "CPU") : null, false),
    gauge(wall, job, timeShare, limitOf(wall), job.state === "timeout"),
    hasGpus(job) && [
      gauge(gpuMemory, job, gpuMemoryShare, limitOf(gpuMemory), false),
      gauge(gpuTime, job, gpuEfficiency(job), counted(job.gpus, "GPU"), false),
    ],
  );
}

function estimateCaption(job) {
  if (job.polled_peak_bytes === null) return null;
  const polled = formatBytes(job.polled_peak_bytes);
  return `Polls saw ${polled}. The rest of the peak is an estimate from the kernel's counters.`;
}

// Findings put commands between backquotes.
const withCode = (text) =>
  text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part));

// In place of findings. Only a job that is known to have succeeded is given the all-clear.
function remarkOn(job) {
  if (job.state === "succeeded") return "No findings.";
  if (job.state === "running") return "Nothing stands out so far.";
  if (hasFailed(job) || job.state === "cancelled") {
    return "Its figures do not show why it did not succeed.";
  }
  return "How it ended is unknown: it may have succeeded, failed or been killed.";
}

function findingList(job) {
  const items = findingsOf(job).map(({ isFailure, title, evidence, remedy }) =>
    el(
      "li.finding",
      { "data-tone": isFailure ? "bad" : "waste" },
      el("h3", {}, title),
      el("p", {}, evidence),
      el("p.muted", {}, withCode(remedy)),
    ),
  );
  if (items.length) return el("ul", {}, items);
  return el("p.finding", { "data-tone": "other" }, remarkOn(job));
}

function shellWord(text) {
  return /^\w[\w./:@-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function seriesCaption(job, kinds) {
  if (hasSeries(job)) {
    return [
      `A chart has at most ${formatCount(report.series_points)} points.`,
      "Each is the highest memory, or the mean rate, since the one before.",
      kinds.program?.curves.length > 0 &&
        "Programs are looked at less often than the job. What they do not explain is (other).",
      job.nodes_seen > 1 && "Memory is the highest node's, and the rates are summed over nodes.",
    ];
  }
  const isMonitored = [job.memory_source, job.cpu_source].some((s) => /^(cgroup|proc)/.test(s));
  if (!isMonitored || report.has_every_series) return "No series was recorded for this job.";
  return [
    `To stay small, this file holds the series of ${counted(report.details.length, "job")}, and not this one's.`,
    "Its programs, phases and steps, and findings that need them, are missing too. The command below shows all.",
  ];
}

function particulars(job, onlyProgram) {
  const known = Object.entries(PARTICULARS).filter(([column]) => job[column] !== null);
  const used = cpusUsed(job);
  return factList([
    onlyProgram !== null && ["Program", onlyProgram],
    ...known.map(([column, label]) => [label, String(job[column])]),
    used !== null && ["Mean CPUs", formatAmount(used)],
    job.gpu_energy_j !== null && ["GPU energy", formatEnergy(job.gpu_energy_j)],
    job.node_energy_j !== null && ["Node energy", formatEnergy(job.node_energy_j)],
  ]);
}

function jobHeader(job) {
  const started = job.started !== null && ` · started ${formatInstant(job.started)}`;
  const close = button("button", "close", () => byId("job").close(), "Close");
  const title = el("h2", { id: "job-title" }, job.name);
  const subtitle = el("p.muted", {}, stateBadge(job.state), ` · ${jobLabel(job)}`, started);
  return el("header", {}, el("div", {}, title, subtitle), close);
}

export function buildJobPanel() {
  const panel = byId("job");
  panel.addEventListener("close", () => panel.open || update({ job: null }));
  // The content fills the dialog, so only a click on the backdrop has it as its target.
  panel.addEventListener("click", (event) => event.target === panel && panel.close());
}

export function showJobPanel() {
  const panel = byId("job");
  const job = /^\d+$/.test(state.job) && allJobs[state.job];
  if (!job) {
    panel.close();
    fill(panel);
    return;
  }
  const { onlyProgram, kinds } = partsOf(job);
  const charts = el("div", { id: "job-charts" });
  const showRuns = () => update({ ...NO_FILTERS, view: "time", name: job.name, job: null });
  const content = el(
    "article",
    {},
    jobHeader(job),
    gauges(job),
    captions(CAVEATS[MEASURES.memory.caveat(job)], estimateCaption(job)),
    findingList(job),
    charts,
    captions(seriesCaption(job, kinds)),
    partTables(kinds),
    particulars(job, onlyProgram),
    el(
      "footer",
      {},
      job.job_id !== null && el("code", {}, `jobmon show ${shellWord(job.job_id)}`),
      button("link", "runs", showRuns, "All runs of this name →"),
    ),
  );
  fill(panel, content);
  if (!panel.open) panel.showModal();
  if (hasSeries(job)) showJobCharts(charts, job, kinds);
}
