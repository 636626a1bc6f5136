// The table of jobs: sorted by any column, a page at a time.

import { captions, el, fill, meter, stateBadge, walkable } from "./dom.js";
import { formatHours, formatInstant, formatPercent, formatText } from "./format.js";
import { allJobs, findingLabelsOf, hasSeries, jobLabel } from "./jobs.js";
import { CAVEATS, GPU_MEASURES, hasGpus, MEASURES, RESOURCES } from "./measures.js";
import { jobNameLabel } from "./names.js";
import { pagerOf } from "./pager.js";
import { cellsOf, sortableHeaders, sortedRows, sortMenu, sortOrder } from "./sorting.js";
import { chooseJob } from "./state.js";
import { groupBy } from "./stats.js";

// A longer page has its buttons below it too.
const SHORT_PAGE_ROWS = 10;

function measureColumn(measure) {
  const cell = (job) => {
    const caveat = measure.used(job) !== null && measure.caveat(job);
    return [
      caveat && caveat !== "step" && el("span.tag", { title: CAVEATS[caveat] }, caveat),
      measure.format(measure.used(job)),
    ];
  };
  return { label: measure.label, value: measure.used, cell };
}

function efficiencyColumn(label, help, { share: value }) {
  const cell = (job) => [
    formatPercent(value(job)),
    value(job) !== null && meter(value(job), "used"),
  ];
  return { label, help, value, cell, isMinor: true };
}

function unusedColumn({ unusedLabel: label, unit, unused: value }) {
  const help = `The ${unit} that were asked for but not used`;
  return { label, help, value, cell: (job) => formatHours(value(job)), isMinor: true };
}

function findingsCell(job) {
  const titles = findingLabelsOf(job).map(({ title }) => title);
  const more = titles.length > 1 && ` +${titles.length - 1}`;
  return el("span", { title: titles.join(", ") }, titles[0], more);
}

const COLUMNS = {
  name: {
    label: "Job",
    isText: true,
    value: (job) => job.name,
    cell: (job) => [
      el("div", { title: job.name }, jobNameLabel(job.name)),
      el(
        "span.muted",
        {},
        hasSeries(job) && el("span.has-series", { title: "Its series is in this file" }, "∿ "),
        jobLabel(job),
      ),
    ],
  },
  state: {
    label: "State",
    isText: true,
    value: (job) => job.state,
    cell: (job) => stateBadge(job.state),
  },
  started: {
    label: "Started",
    ends: ["latest first", "oldest first"],
    isMinor: true,
    value: (job) => job.started,
    cell: (job) => [formatInstant(job.started), el("span.muted", {}, formatText(job.user))],
  },
  memory: measureColumn(MEASURES.memory),
  memory_share: efficiencyColumn("Of limit", "Peak memory over the limit", MEASURES.memory),
  cpu: measureColumn(MEASURES.cpu),
  cpu_share: efficiencyColumn("Of CPUs", "CPU time over wall time and CPUs", MEASURES.cpu),
  wall: measureColumn(MEASURES.wall),
  unused_cpu: unusedColumn(RESOURCES.cpu),
  unused_memory: unusedColumn(RESOURCES.memory),
  ...(allJobs.some(hasGpus) && {
    gpu_share: efficiencyColumn("Of GPUs", "Mean utilisation of the GPUs", GPU_MEASURES.time),
    unused_gpu: unusedColumn(RESOURCES.gpu),
  }),
  findings: {
    label: "Findings",
    isText: true,
    isMinor: true,
    value: (job) => findingLabelsOf(job)[0]?.title ?? null,
    cell: findingsCell,
  },
};

function jobRow(job, order) {
  const attributes = { "data-key": `job:${job.index}`, onclick: () => chooseJob(job) };
  return el("tr", attributes, cellsOf(job, order));
}

export function showTable(container, jobs) {
  const order = sortOrder(COLUMNS, "sort", "-started");
  const { shown, pager } = pagerOf(sortedRows(jobs, order));
  const table = el(
    "table",
    { id: "jobs" },
    el("thead", {}, el("tr", {}, sortableHeaders(order))),
    el("tbody", {}, walkable(shown.map((job) => jobRow(job, order)))),
  );
  const toolbar = el("div.toolbar", {}, el("h2", {}, "Jobs"), pager(), sortMenu(order));
  const caveats = [...groupBy(shown, MEASURES.memory.caveat).keys()].map((key) => CAVEATS[key]);
  fill(
    container,
    el(
      "section.card",
      {},
      toolbar,
      el("div.scroller", {}, table),
      shown.length > SHORT_PAGE_ROWS && pager(),
      captions("A dash is unknown, not zero. ∿ marks a job whose series is in this file.", caveats),
    ),
  );
}
