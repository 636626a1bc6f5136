// The panel for one job: use against request, findings, series and particulars.

import { button, byId, captions, el, fill, meter, stateBadge } from "./dom.js";
import {
  counted,
  formatAmount,
  formatBytes,
  formatCount,
  formatDuration,
  formatInstant,
  formatPercent,
} from "./format.js";
import { showJobCharts } from "./job_charts.js";
import { allJobs, findingsOf, hasFailed, hasSeries, jobLabel, report } from "./jobs.js";
import {
  CAVEATS,
  cpuEfficiency,
  cpusUsed,
  MEASURES,
  memoryEfficiency,
  ratioOf,
} from "./measures.js";
import { NO_FILTERS, state, update } from "./state.js";
import { factList } from "./tooltip.js";

const PARTICULARS = {
  user: "User",
  host: "Host",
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

function gauge(label, figure, ratio, whole, tone) {
  return el(
    "div.gauge",
    {},
    el("span.muted", {}, label),
    el("strong", {}, figure),
    ratio !== null && meter(ratio, tone),
    el("span.muted", {}, ratio === null ? "no share known" : `${formatPercent(ratio)} of ${whole}`),
  );
}

function gauges(job) {
  const toneFor = (ending) => (job.state === ending ? "bad" : "used");
  const cpus = job.cpus !== null && counted(job.cpus, "CPU");
  const timeShare = ratioOf(job.wall_ms, job.time_limit_ms);
  return el(
    "div.gauges",
    {},
    gauge(
      "Peak memory",
      formatBytes(job.max_rss_bytes),
      memoryEfficiency(job),
      formatBytes(job.memory_limit_bytes),
      toneFor("oom"),
    ),
    gauge("CPU time", formatDuration(job.cpu_time_ms), cpuEfficiency(job), cpus, "used"),
    gauge(
      "Wall time",
      formatDuration(job.wall_ms),
      timeShare,
      formatDuration(job.time_limit_ms),
      toneFor("timeout"),
    ),
  );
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
  if (items.length) return el("ul", {}, items);
  const text = hasFailed(job) ? "Its figures do not show why it failed." : "No findings.";
  return el("p.finding", { "data-tone": "other" }, text);
}

function shellWord(text) {
  return /^\w[\w./:@-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function seriesCaption(job) {
  if (hasSeries(job)) {
    return [
      `At most ${formatCount(report.series_points)} steps are drawn.`,
      "Each shows the highest memory and the mean rate in its span.",
      job.nodes_seen > 1 && "Memory is the highest node's, and the rates are summed over nodes.",
    ];
  }
  const isMonitored = [job.memory_source, job.cpu_source].some((s) => /^(cgroup|proc)/.test(s));
  if (!isMonitored || report.has_every_series) return "No series was recorded for this job.";
  return [
    `To stay small, this file holds the series of ${counted(report.details.length, "job")}, and not this one's.`,
    "Findings that need it are missing too. The command below shows both.",
  ];
}

function particulars(job) {
  const known = Object.entries(PARTICULARS).filter(([column]) => job[column] !== null);
  const used = cpusUsed(job);
  return factList([
    ...known.map(([column, label]) => [label, String(job[column])]),
    used !== null && ["Mean CPUs", formatAmount(used)],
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
  const charts = el("div", { id: "job-charts" });
  const showRuns = () => update({ ...NO_FILTERS, view: "time", name: job.name, job: null });
  const content = el(
    "article",
    {},
    jobHeader(job),
    gauges(job),
    captions(CAVEATS[MEASURES.memory.caveat(job)]),
    findingList(job),
    charts,
    captions(seriesCaption(job)),
    particulars(job),
    el(
      "footer",
      {},
      job.job_id !== null && el("code", {}, `jobmon show ${shellWord(job.job_id)}`),
      button("link", "runs", showRuns, "All runs of this name →"),
    ),
  );
  fill(panel, content);
  if (!panel.open) panel.showModal();
  if (hasSeries(job)) showJobCharts(charts, job);
}
