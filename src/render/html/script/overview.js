// The opening view: what failed, and what was asked for but not used.

import { button, captions, cssShare, el, fill, nameLabel, stateBadge } from "./dom.js";
import {
  counted,
  formatAmount,
  formatBytes,
  formatCount,
  formatDay,
  formatPercent,
} from "./format.js";
import { findingsOf, findingTitlesOf, hasFailed } from "./jobs.js";
import {
  CAVEATS,
  cpusUsed,
  GPU_MEASURES,
  gpusUsed,
  grantedCoreHours,
  grantedGibHours,
  grantedGpuHours,
  hasGpus,
  MEASURES,
  ratioOf,
  unusedCoreHours,
  unusedGibHours,
  unusedGpuHours,
} from "./measures.js";
import { ANY_FAILURE, chooseJob, update } from "./state.js";
import { groupBy, knownSorted, largestFirst, medianOf, sortedBy, sumOf } from "./stats.js";
import { withTooltip } from "./tooltip.js";

const RANKED_ROWS = 6;

const WASTES = [
  {
    key: "unused_cpu",
    title: "Idle CPUs",
    unit: "core-hours",
    measure: MEASURES.cpu,
    use: { measure: "cpu", word: "in all", of: (jobs) => sumOf(jobs, MEASURES.cpu.used) },
    unused: unusedCoreHours,
    granted: grantedCoreHours,
    habit: (jobs) =>
      `uses ${formatAmount(medianOf(jobs, cpusUsed))} of ` +
      counted(
        medianOf(jobs, (job) => job.cpus),
        "CPU",
      ),
  },
  {
    key: "unused_memory",
    title: "Unused memory",
    unit: "GiB-hours",
    measure: MEASURES.memory,
    use: {
      measure: "memory",
      word: "at most",
      of: (jobs) => knownSorted(jobs, MEASURES.memory.used).at(-1),
    },
    unused: unusedGibHours,
    granted: grantedGibHours,
    habit: (jobs) =>
      `peaks at ${formatBytes(medianOf(jobs, MEASURES.memory.used))} of ` +
      formatBytes(medianOf(jobs, MEASURES.memory.limit)),
  },
];

const GPU_WASTE = {
  key: "unused_gpu",
  title: "Idle GPUs",
  unit: "GPU-hours",
  measure: GPU_MEASURES.time,
  unused: unusedGpuHours,
  granted: grantedGpuHours,
  habit: (jobs) =>
    `uses ${formatAmount(medianOf(jobs, gpusUsed))} of ` +
    counted(
      medianOf(jobs, (job) => job.gpus),
      "GPU",
    ),
};

function headline(title, figure, unit, context) {
  return el(
    "header",
    {},
    el("h2", {}, title),
    el("p.figure", {}, el("strong", {}, figure), ` ${unit}`),
    el("p.muted", {}, context),
  );
}

// `parts` are pairs of a tone and a share of the full width.
function stackedBar(parts) {
  const spans = parts.map(([tone, share]) =>
    el("span", { "data-tone": tone, style: { width: cssShare(share) } }),
  );
  return el("span.bar", {}, spans);
}

const caveatTag = (caveat) => caveat && el("span.tag", { title: CAVEATS[caveat] }, caveat);

function rankedRow({ key, open, name, badge, figure, bar, detail }) {
  const label = nameLabel(name);
  const top = el("span.line", {}, label, badge, el("span.amount", {}, figure));
  return button("ranked", key, open, top, bar, el("span.muted", {}, detail));
}

function failureRow(failed, runs, most) {
  const [latest] = failed;
  const row = rankedRow({
    key: `failure:${latest.index}`,
    open: () => chooseJob(latest),
    name: latest.name,
    badge: stateBadge(latest.state),
    figure: formatCount(failed.length),
    bar: stackedBar([["bad", failed.length / most]]),
    detail:
      `${formatPercent(failed.length / runs)} of ${counted(runs, "run")}` +
      (latest.started === null ? "" : ` · latest ${formatDay(latest.started)}`),
  });
  const [finding] = findingsOf(latest);
  return withTooltip(row, () => [
    latest.name,
    [finding && ["Latest", finding.evidence], ["Click", "opens the latest of these runs"]],
  ]);
}

function failuresCard(jobs) {
  const failed = jobs.filter(hasFailed);
  const byName = groupBy(jobs, (job) => job.name);
  const groups = largestFirst(groupBy(failed, (job) => `${job.state} ${job.name}`));
  const rows = groups
    .slice(0, RANKED_ROWS)
    .map(([, group]) => failureRow(group, byName.get(group[0].name).length, groups[0][1].length));
  const unsure = jobs.filter((job) => [null, "ended", "lost"].includes(job.state)).length;
  const inState = (name) => formatCount(failed.filter((job) => job.state === name).length);
  const showAll = () => update({ view: "table", state: ANY_FAILURE, sort: null });
  return el(
    "section.card.ranking",
    { id: "failures", "data-tone": failed.length ? "bad" : "good" },
    headline(
      "Failures",
      formatCount(failed.length),
      `of ${counted(jobs.length, "job")}`,
      `${inState("oom")} out of memory, ${inState("timeout")} out of time, ${inState("failed")} other`,
    ),
    rows.length ? rows : el("p.empty", {}, "No job is known to have failed."),
    rows.length > 0 && button("link", "failures", showAll, "All failures →"),
    captions(unsure > 0 && `The outcome of ${counted(unsure, "job")} is unknown.`),
  );
}

function wasteRow(waste, { jobs, unused, granted }, most) {
  const { name } = jobs[0];
  const caveat = waste.measure.caveat(jobs[0]);
  const row = rankedRow({
    key: `${waste.key}:${jobs[0].index}`,
    open: () => update({ view: "table", name, sort: `-${waste.key}` }),
    name,
    badge: caveatTag(caveat),
    figure: formatAmount(unused),
    bar: stackedBar([
      ["waste", unused / most],
      ["used", (granted - unused) / most],
    ]),
    detail: `${waste.habit(jobs)} · ${counted(jobs.length, "run")}`,
  });
  return withTooltip(row, () => [
    name,
    [
      ["Asked for", `${formatAmount(granted)} ${waste.unit}`],
      ["Unused", `${formatAmount(unused)} ${waste.unit} (${formatPercent(unused / granted)})`],
      ["Median run", waste.habit(jobs)],
      ["Click", "lists its runs, the worst first"],
    ],
  ]);
}

const wasteTotals = (waste, jobs) => ({
  jobs,
  unused: sumOf(jobs, waste.unused),
  granted: sumOf(jobs, waste.granted),
});

// Says what the total leaves out, and which part of it rests on another tool's figures.
function wasteCaptions(waste, jobs, totalled) {
  const leftOut = jobs.filter((job) => waste.unused(job) === null);
  const isScoped = (job) => job.scope === "shared" || job.scope === "partial";
  const reasons = groupBy(leftOut, (job) =>
    isScoped(job) ? job.scope : "with no request or no final figure",
  );
  const counts = [...reasons].map(([reason, group]) => `${formatCount(group.length)} ${reason}`);
  const borrowed = [...groupBy(totalled, waste.measure.caveat)].map(([caveat, group]) => {
    const amount = formatAmount(sumOf(group, waste.unused));
    return `${amount} of these ${waste.unit} rest on ${caveat} figures. ${CAVEATS[caveat]}`;
  });
  return captions(counts.length > 0 && `Jobs not counted: ${counts.join(", ")}.`, borrowed);
}

// Without requests there is no waste, so this ranks what was used.
function largestUseCard(waste, jobs) {
  const { measure, use } = waste;
  const known = jobs.filter((job) => measure.used(job) !== null);
  const own = known.filter((job) => job.scope !== "shared");
  const groups = groupBy(own, (job) => `${measure.caveat(job)} ${job.name}`);
  const largest = sortedBy([...groups.values()], use.of, true).slice(0, RANKED_ROWS);
  const rows = largest.map((group) =>
    rankedRow({
      key: `${waste.key}:${group[0].index}`,
      open: () => update({ view: "time", name: group[0].name, measure: use.measure }),
      name: group[0].name,
      badge: caveatTag(measure.caveat(group[0])),
      figure: measure.format(use.of(group)),
      bar: stackedBar([["used", use.of(group) / (use.of(largest[0]) || 1)]]),
      detail: counted(group.length, "run"),
    }),
  );
  const shared = known.length - own.length;
  const total = measure.format(own.length ? use.of(own) : null);
  return el(
    "section.card.ranking",
    { id: waste.key },
    headline(measure.title, total, use.word, "No job here counts towards waste"),
    rows,
    captions(
      "Waste needs a whole job with a request.",
      shared > 0 && `Jobs not counted: ${formatCount(shared)} shared.`,
    ),
  );
}

function wasteCard(waste, jobs) {
  const totalled = jobs.filter((job) => waste.unused(job) !== null);
  if (!totalled.length) return largestUseCard(waste, jobs);
  const total = wasteTotals(waste, totalled);
  const groups = groupBy(totalled, (job) => `${waste.measure.caveat(job)} ${job.name}`);
  const totals = [...groups.values()].map((group) => wasteTotals(waste, group));
  const worst = sortedBy(totals, (group) => group.unused, true)
    .slice(0, RANKED_ROWS)
    .filter((group) => group.unused > 0);
  const most = Math.max(...worst.map((group) => group.granted));
  const share = formatPercent(ratioOf(total.unused, total.granted));
  const context = `${share} of the ${formatAmount(total.granted)} that were asked for`;
  const showAll = () => update({ view: "table", sort: `-${waste.key}` });
  const footer = el(
    "div.line",
    {},
    button("link", waste.key, showAll, "Worst jobs →"),
    el("span.key", { "data-tone": "waste" }, "unused"),
    el("span.key", { "data-tone": "used" }, "used"),
  );
  return el(
    "section.card.ranking",
    { id: waste.key, "data-tone": "waste" },
    headline(waste.title, formatAmount(total.unused), waste.unit, context),
    worst.map((group) => wasteRow(waste, group, most)),
    worst.length > 0 && footer,
    wasteCaptions(waste, jobs, totalled),
  );
}

function findingsCard(jobs) {
  const found = jobs.flatMap((job) => findingTitlesOf(job).map((title) => ({ title, job })));
  const tiles = largestFirst(groupBy(found, ({ title }) => title)).map(([title, cases]) => {
    const names = largestFirst(groupBy(cases, ({ job }) => job.name));
    const others = names.length > 1 ? ` and ${counted(names.length - 1, "other name")}` : "";
    return rankedRow({
      key: `finding:${title}`,
      open: () => update({ view: "table", finding: title }),
      name: title,
      figure: counted(cases.length, "job"),
      detail: names[0][0] + others,
    });
  });
  if (!tiles.length) return null;
  return el("section.card", { id: "findings" }, el("h2", {}, "Findings"), el("div", {}, tiles));
}

export function showOverview(container, jobs) {
  const whole = jobs.filter((job) => !job.is_covered);
  const steps = jobs.length - whole.length;
  fill(
    container,
    el(
      "div.rankings",
      {},
      failuresCard(whole),
      WASTES.map((waste) => wasteCard(waste, whole)),
      whole.some((job) => unusedGpuHours(job) !== null) &&
        wasteCard(GPU_WASTE, whole.filter(hasGpus)),
    ),
    findingsCard(jobs),
    captions(
      steps > 0 && `Totals leave out ${counted(steps, "step")} of jobs with their own rows.`,
    ),
  );
}
