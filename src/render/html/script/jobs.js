// Unpacks the data that jobmon wrote into the page. render/html/html.c lays it out.

import { byId } from "./dom.js";
import { formatCount } from "./format.js";

export const report = JSON.parse(byId("data").textContent);

// A code is 0 for the next new value, N for the Nth value, or -N for the last code N times more.
function unpackColumn({ values, codes }) {
  const cells = [];
  let seen = 0;
  let last = 0;
  for (const code of codes) {
    if (code >= 0) last = code;
    for (let left = Math.max(-code, 1); left > 0; left--) {
      cells.push(values[last === 0 ? seen++ : last - 1]);
    }
  }
  return cells;
}

// The pattern is five fields a finding, between bars. Each # in it stands for the next figure.
function unpackFindings(pattern, figures) {
  const fields = pattern === null ? [] : pattern.split("|");
  const rest = figures === null ? [] : figures.split(" ");
  const findings = [];
  for (let at = 0; at + 4 < fields.length; at += 5) {
    const [gravity, kind, title, evidence, remedy] = fields
      .slice(at, at + 5)
      .map((field) => field.replace(/#/g, () => rest.shift()));
    findings.push({ isFailure: gravity === "!", kind, title, evidence, remedy });
  }
  return findings;
}

export const findingsOf = (job) => unpackFindings(job.findings, job.figures);

const labelsByPattern = new Map();
const titlesByKind = new Map();

// The kind and the title of each finding. Quicker than findingsOf(), since jobs share patterns.
export function findingLabelsOf(job) {
  if (!labelsByPattern.has(job.findings)) {
    const labels = findingsOf(job).map(({ kind, title }) => ({ kind, title }));
    labelsByPattern.set(job.findings, labels);
    for (const { kind, title } of labels) {
      titlesByKind.set(kind, (titlesByKind.get(kind) ?? new Set()).add(title));
    }
  }
  return labelsByPattern.get(job.findings);
}

// A kind may have several titles. It must be one that findingLabelsOf() has given.
export const findingTitle = (kind) => [...titlesByKind.get(kind)].join(" or ");

// Its terms are those that columns.def gives: the first, divided by the others.
function unpackRatio(job, [part, whole, factor]) {
  const divisor = job[whole] * (factor ? job[factor] : 1);
  return job[part] !== null && divisor > 0 ? job[part] / divisor : null;
}

function unpackJobs() {
  const columns = Object.entries(report.columns).map(([name, data]) => [name, unpackColumn(data)]);
  const names = ["index", ...Object.keys(report.columns), ...Object.keys(report.ratios)];
  const blank = Object.fromEntries(names.map((name) => [name, null]));
  const unpacked = Array.from({ length: report.count }, (_, index) => ({ ...blank, index }));
  for (const [name, cells] of columns) {
    for (const job of unpacked) job[name] = cells[job.index];
  }
  for (const [name, terms] of Object.entries(report.ratios)) {
    for (const job of unpacked) job[name] = unpackRatio(job, terms);
  }
  for (const job of unpacked) {
    job.name ??= "(no name)";
    job.family ??= job.name;
  }
  for (const { index, findings, figures, remark } of report.details) {
    Object.assign(unpacked[index], { findings, figures, remark });
  }
  return unpacked;
}

// The latest first.
export const allJobs = unpackJobs();
export const starts = allJobs.map((job) => job.started).filter((ms) => ms !== null);

export const hasFamilies = allJobs.some((job) => job.family !== job.name);

// The views group jobs by family. Where each family is just a name, that is the reader's word.
export const FAMILY = hasFamilies ? "family" : "name";

export const otherFamilies = (count) =>
  `${formatCount(count)} other ${count === 1 ? FAMILY : { family: "families", name: "names" }[FAMILY]}`;

const detailsByIndex = new Map(report.details.map((detail) => [detail.index, detail]));

export const hasSeries = (job) => detailsByIndex.has(job.index);

// Each channel holds steps from its previous known value, in multiples of its unit.
export function seriesOf(job) {
  const channels = Object.entries(detailsByIndex.get(job.index).series);
  return Object.fromEntries(
    channels.map(([name, { unit, steps }]) => {
      let level = 0;
      const values = steps.map((step) => {
        level += step ?? 0;
        return step === null ? null : level * unit;
      });
      return [name, values];
    }),
  );
}

// A negative number repeats the last value so many times more.
function unpackRuns(runs, unit) {
  const values = [];
  for (const run of runs) {
    if (run < 0) values.push(...Array(-run).fill(values.at(-1)));
    else values.push(run === null ? null : run * unit);
  }
  return values;
}

// Has a member for each kind of part that is worth a table. render/html/parts.c lays it out.
export function partsOf(job) {
  const packed = detailsByIndex.get(job.index)?.parts ?? {};
  const { memory_unit: memoryUnit, only_program: onlyProgram = null, ...kinds } = packed;
  const unpackKind = ({ columns, curves = [], marks = [], ...words }) => ({
    ...words,
    columns: columns.map(([name, header, isText, ...cells]) => ({ name, header, isText, cells })),
    marks: marks.map(([name, from, to, lane]) => ({ name, from, to, lane })),
    curves: curves.map(({ name, memory, cpu }) => ({
      name,
      memory: unpackRuns(memory, memoryUnit),
      cpu: unpackRuns(cpu, 1 / 1000),
    })),
  });
  const entries = Object.entries(kinds).map(([kind, part]) => [kind, unpackKind(part)]);
  return { onlyProgram, kinds: Object.fromEntries(entries) };
}

export const hasFailed = (job) => job.has_failed === 1;

export function jobLabel(job) {
  const attempt = job.attempt > 1 ? ` try ${job.attempt}` : "";
  return `${job.job_id ?? "no id"}${attempt}${job.step === null ? "" : ` step ${job.step}`}`;
}
