// The table of jobs: sorted by any column, a page at a time.

import { button, captions, el, fill, meter, nameLabel, stateBadge, walkable } from "./dom.js";
import {
  compareText,
  formatCount,
  formatHours,
  formatInstant,
  formatPercent,
  formatText,
} from "./format.js";
import { allJobs, findingTitlesOf, hasSeries, jobLabel } from "./jobs.js";
import {
  CAVEATS,
  cpuEfficiency,
  gpuEfficiency,
  hasGpus,
  MEASURES,
  memoryEfficiency,
  unusedCoreHours,
  unusedGibHours,
  unusedGpuHours,
} from "./measures.js";
import { chooseJob, keyIn, state, update } from "./state.js";
import { groupBy, sortedBy } from "./stats.js";

const PAGE_ROWS = 50;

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

function efficiencyColumn(label, help, value) {
  const cell = (job) => [
    formatPercent(value(job)),
    value(job) !== null && meter(value(job), "used"),
  ];
  return { label, help, value, cell, isMinor: true };
}

function hoursColumn(label, help, value) {
  return { label, help, value, cell: (job) => formatHours(value(job)), isMinor: true };
}

function findingsCell(job) {
  const titles = findingTitlesOf(job);
  const more = titles.length > 1 && ` +${titles.length - 1}`;
  return el("span", { title: titles.join(", ") }, titles[0], more);
}

// Minor columns make way in a narrow window, unless the table is sorted by them.
const COLUMNS = {
  name: {
    label: "Job",
    isText: true,
    value: (job) => job.name,
    cell: (job) => [
      el("div", { title: job.name }, nameLabel(job.name)),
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
    isMinor: true,
    value: (job) => job.started,
    cell: (job) => [formatInstant(job.started), el("span.muted", {}, formatText(job.user))],
  },
  memory: measureColumn(MEASURES.memory),
  memory_share: efficiencyColumn("Of limit", "Peak memory over the limit", memoryEfficiency),
  cpu: measureColumn(MEASURES.cpu),
  cpu_share: efficiencyColumn("Of CPUs", "CPU time over wall time and CPUs", cpuEfficiency),
  wall: measureColumn(MEASURES.wall),
  unused_cpu: hoursColumn("Idle core-h", "Core-hours asked for but unused", unusedCoreHours),
  unused_memory: hoursColumn("Unused GiB-h", "GiB-hours asked for but unused", unusedGibHours),
  ...(allJobs.some(hasGpus) && {
    gpu_share: efficiencyColumn("Of GPUs", "Mean utilisation of the GPUs", gpuEfficiency),
    unused_gpu: hoursColumn("Idle GPU-h", "GPU-hours granted but unused", unusedGpuHours),
  }),
  findings: {
    label: "Findings",
    isText: true,
    isMinor: true,
    value: (job) => findingTitlesOf(job)[0] ?? null,
    cell: findingsCell,
  },
};

// `chosen` is a column's key, after a minus sign for descending order.
export function sortOrder(columns, chosen) {
  return { key: keyIn(columns, chosen.replace(/^-/, "")), isDescending: chosen.startsWith("-") };
}

export function sortedRows(rows, columns, { key, isDescending }) {
  const { value, isText } = columns[key];
  return sortedBy(rows, value, isDescending, isText ? compareText : undefined);
}

export function columnAttributes(key, column, order) {
  const classes = [column.isText ? "text" : "number"];
  if (column.isMinor) classes.push(key === order.key ? "extra" : "minor");
  return { class: classes.join(" "), "data-column": key };
}

export function sortableHeader(key, column, order, choose) {
  const isSorted = order.key === key;
  const willDescend = isSorted ? !order.isDescending : !column.isText;
  const direction = isSorted && (order.isDescending ? "descending" : "ascending");
  return el(
    "th",
    {
      ...columnAttributes(key, column, order),
      scope: "col",
      title: column.help,
      "aria-sort": direction,
    },
    button("sort", `sort:${key}`, () => choose(willDescend ? `-${key}` : key), column.label),
  );
}

function jobRow(job, order) {
  const cells = Object.entries(COLUMNS).map(([key, column]) =>
    el("td", columnAttributes(key, column, order), column.cell(job)),
  );
  return el("tr", { "data-key": `job:${job.index}`, onclick: () => chooseJob(job) }, cells);
}

function pager(page, count) {
  const first = page * PAGE_ROWS;
  const last = Math.min(first + PAGE_ROWS, count);
  const turn = (label, to, isPossible) => {
    const control = button("button", label, () => update({ page: String(to) }), label);
    control.disabled = !isPossible;
    return control;
  };
  return el(
    "div.pager",
    {},
    el("span.muted", {}, `${formatCount(first + 1)}–${formatCount(last)} of ${formatCount(count)}`),
    turn("Previous", page - 1, page > 0),
    turn("Next", page + 1, last < count),
  );
}

export function showTable(container, jobs) {
  const order = sortOrder(COLUMNS, state.sort ?? "-started");
  const lastPage = Math.ceil(jobs.length / PAGE_ROWS) - 1;
  const page = Math.min(Math.max(Number.parseInt(state.page, 10) || 0, 0), lastPage);
  const shown = sortedRows(jobs, COLUMNS, order).slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
  const headers = Object.entries(COLUMNS).map(([key, column]) =>
    sortableHeader(key, column, order, (sort) => update({ sort, page: null })),
  );
  const table = el(
    "table",
    { id: "jobs" },
    el("thead", {}, el("tr", {}, headers)),
    el("tbody", {}, walkable(shown.map((job) => jobRow(job, order)))),
  );
  const toolbar = el("div.toolbar", {}, el("h2", {}, "Jobs"), pager(page, jobs.length));
  const caveats = [...groupBy(shown, MEASURES.memory.caveat).keys()].map((key) => CAVEATS[key]);
  fill(
    container,
    el(
      "section.card",
      {},
      toolbar,
      el("div.scroller", {}, table),
      shown.length > PAGE_ROWS / 5 && pager(page, jobs.length),
      captions("A dash is unknown, not zero. ∿ marks a job whose series is in this file.", caveats),
    ),
  );
}
