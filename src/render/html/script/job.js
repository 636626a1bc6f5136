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
import { linkedJob, NO_JOB, showCommand } from "./job_link.js";
import { partTables } from "./job_parts.js";
import { FAMILY, findingsOf, hasSeries, jobLabel, partsOf, report } from "./jobs.js";
import { CAVEATS, cpusUsed, GPU_MEASURES, hasGpus, MEASURES, wasKilledFor } from "./measures.js";
import { ONLY_CONTEXT } from "./selection.js";
import { state, update } from "./state.js";
import { factList } from "./tooltip.js";

const PARTICULARS = {
  user: "User",
  account: "Account",
  partition: "Partition",
  qos: "QOS",
  array_id: "Array",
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
function gauge(measure, job, whole) {
  const ratio = measure.share(job);
  const share = ratio === null ? `limit: ${whole}` : `${formatPercent(ratio)} of ${whole}`;
  return el(
    "div.gauge",
    {},
    el("span.muted", {}, measure.title),
    el("strong", {}, measure.format(measure.used(job))),
    ratio !== null && meter(ratio, wasKilledFor(job, measure) ? "bad" : "used"),
    el("span.muted", {}, whole === null ? "no known limit" : share),
  );
}

function gauges(job) {
  const { memory, cpu, wall } = MEASURES;
  const limitOf = (measure) => (measure.limit(job) > 0 ? measure.format(measure.limit(job)) : null);
  const { memory: gpuMemory, time: gpuTime } = GPU_MEASURES;
  return el(
    "div.gauges",
    {},
    gauge(memory, job, limitOf(memory)),
    gauge(cpu, job, job.cpus > 0 ? counted(job.cpus, "CPU") : null),
    gauge(wall, job, limitOf(wall)),
    hasGpus(job) && [
      gauge(gpuMemory, job, limitOf(gpuMemory)),
      gauge(gpuTime, job, counted(job.gpus, "GPU")),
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
  return [
    job.remark !== null && el("p.finding", { "data-tone": "other" }, withCode(job.remark)),
    el("ul", {}, items),
  ];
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
    job.family !== job.name && ["Family", job.family],
    ...known.map(([column, label]) => [label, String(job[column])]),
    used !== null && ["Mean CPUs", formatAmount(used)],
    job.gpu_energy_j !== null && ["GPU energy", formatEnergy(job.gpu_energy_j)],
    job.node_energy_j !== null && ["Node energy", formatEnergy(job.node_energy_j)],
  ]);
}

function panelHeader(title, ...subtitle) {
  const close = button("button", "close", () => byId("job").close(), "Close");
  const heading = el("h2", { id: "job-title" }, title);
  return el("header", {}, el("div", {}, heading, el("p.muted", {}, subtitle)), close);
}

function jobHeader(job) {
  const started = job.started !== null && ` · started ${formatInstant(job.started)}`;
  return panelHeader(job.name, stateBadge(job.state), ` · ${jobLabel(job)}`, started);
}

function goneNote() {
  const at = state["job.at"];
  const label = jobLabel({
    job_id: state.job,
    attempt: state["job.attempt"],
    step: state["job.step"],
  });
  return el(
    "article",
    {},
    panelHeader(
      `Job ${label} is not in this report`,
      at && `It ran at ${formatInstant(Number(at))}.`,
    ),
    el(
      "p.finding",
      { "data-tone": "other" },
      "The link may be from an earlier report. This one may have other filters or no room for ",
      "the job, or the job is no longer in the database.",
    ),
  );
}

export function buildJobPanel() {
  const panel = byId("job");
  panel.addEventListener("close", () => panel.open || update(NO_JOB));
  // The content fills the dialog, so only a click on the backdrop has it as its target.
  panel.addEventListener("click", (event) => event.target === panel && panel.close());
}

export function showJobPanel() {
  const panel = byId("job");
  const job = state.job !== null && linkedJob(state);
  if (!job) {
    fill(panel, state.job !== null && goneNote());
    if (state.job === null) panel.close();
    else if (!panel.open) panel.showModal();
    return;
  }
  const { onlyProgram, kinds } = partsOf(job);
  const charts = el("div", { id: "job-charts" });
  const showRuns = () => update({ ...ONLY_CONTEXT, ...NO_JOB, view: "time", [FAMILY]: job.family });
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
      job.job_id !== null && el("code", {}, showCommand(job)),
      button("link", "runs", showRuns, `All runs of this ${FAMILY} →`),
    ),
  );
  fill(panel, content);
  if (!panel.open) panel.showModal();
  if (hasSeries(job)) showJobCharts(charts, job, kinds);
}
