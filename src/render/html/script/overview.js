// The opening view: what failed, and what was asked for but not used.

import { button, captions, el, fill, killsBadge, nameLabel, stateBadge } from "./dom.js";
import {
  counted,
  formatAmount,
  formatBytes,
  formatCount,
  formatDay,
  formatPercent,
} from "./format.js";
import {
  FAMILY,
  findingLabelsOf,
  findingsOf,
  findingTitle,
  hasFailed,
  otherFamilies,
  report,
} from "./jobs.js";
import {
  CAVEATS,
  cpusUsed,
  GPU_MEASURES,
  gpusUsed,
  hasGpus,
  MEASURES,
  RESOURCES,
  ratioOf,
  wasKilledFor,
} from "./measures.js";
import { jobNameLabel, shortName } from "./names.js";
import { ANY_FAILURE, jobsOfAnyOutcome } from "./selection.js";
import { chooseJob, state, update } from "./state.js";
import {
  groupBy,
  knownSorted,
  largestFirst,
  medianOf,
  percentile,
  sortedBy,
  sumOf,
} from "./stats.js";
import { withTooltip } from "./tooltip.js";
import { barKeys, stackedBar, totalsCaption } from "./totals.js";

const RANKED_ROWS = 6;

const isShared = (job) => job.scope === "shared";

const medianUse = (used, granted, noun) => (jobs) =>
  `the median run uses ${formatAmount(medianOf(jobs, used))} of ${counted(medianOf(jobs, granted), noun)}`;

// A limit has to hold the largest run, even one that does not count as waste.
function memoryHabit(jobs, runsOfFamily) {
  const { memory } = MEASURES;
  const own = runsOfFamily.filter((job) => !isShared(job));
  const largest = knownSorted(own, memory.used).at(-1);
  const limits = knownSorted(jobs, memory.limit);
  const range = new Set([0, 100].map((percent) => formatBytes(percentile(limits, percent))));
  return [
    `median ${formatBytes(medianOf(jobs, memory.used))}`,
    `largest ${formatBytes(largest)}`,
    `limit ${[...range].join(" to ")}`,
  ].join(", ");
}

const WASTES = [
  {
    ...RESOURCES.cpu,
    key: "unused_cpu",
    title: "Idle CPUs",
    measure: MEASURES.cpu,
    use: { measure: "cpu", word: "in all", of: (jobs) => sumOf(jobs, MEASURES.cpu.used) },
    habit: medianUse(cpusUsed, (job) => job.cpus, "CPU"),
  },
  {
    ...RESOURCES.memory,
    key: "unused_memory",
    title: "Unused memory",
    measure: MEASURES.memory,
    use: {
      measure: "memory",
      word: "at most",
      of: (jobs) => knownSorted(jobs, MEASURES.memory.used).at(-1),
    },
    habit: memoryHabit,
  },
];

const GPU_WASTE = {
  ...RESOURCES.gpu,
  key: "unused_gpu",
  title: "Idle GPUs",
  measure: GPU_MEASURES.time,
  habit: medianUse(gpusUsed, (job) => job.gpus, "GPU"),
};

const byFamily = (jobs) => groupBy(jobs, (job) => job.family);

function headline(title, figure, unit, context) {
  return el(
    "header",
    {},
    el("h2", {}, title),
    el("p.figure", {}, el("strong", {}, figure), ` ${unit}`),
    el("p.muted", {}, context),
  );
}

// One for each caveat that some of the jobs have.
function caveatTags(jobs, measure) {
  return [...groupBy(jobs, measure.caveat)].map(([caveat, group]) => {
    const text = group.length < jobs.length ? `partly ${caveat}` : caveat;
    return el("span.tag", { title: CAVEATS[caveat] }, text);
  });
}

function rankedRow({ key, open, label, badge, figure, bar, detail }) {
  const top = el(
    "span.line",
    {},
    el("span.tagged", {}, label, badge),
    el("span.amount", {}, figure),
  );
  return button("ranked", key, open, top, bar, el("span.muted", {}, detail));
}

function failureRow(failed, runs, most) {
  const [latest] = failed;
  const facts = [
    // A report that was made of only some outcomes does not know how many runs there were.
    !report.is_chosen_by_outcome &&
      `${formatPercent(failed.length / runs)} of ${counted(runs, "run")}`,
    latest.started !== null && `latest ${formatDay(latest.started)}`,
  ];
  const row = rankedRow({
    key: `failure:${latest.index}`,
    open: () => chooseJob(latest),
    label: jobNameLabel(latest.family),
    badge: stateBadge(latest.state),
    figure: formatCount(failed.length),
    bar: stackedBar([["bad", failed.length / most]]),
    detail: facts.filter(Boolean).join(" · "),
  });
  const [finding] = findingsOf(latest);
  return withTooltip(row, () => [
    latest.family,
    [finding && ["Latest", finding.evidence], ["Click", "opens the latest of these runs"]],
  ]);
}

function failuresCard(jobs) {
  const failed = jobs.filter(hasFailed);
  const runs = failed.length ? jobsOfAnyOutcome(state).filter((job) => !job.is_covered) : jobs;
  const runsByFamily = byFamily(runs);
  const groups = largestFirst(groupBy(failed, (job) => `${job.state} ${job.family}`));
  const rows = groups
    .slice(0, RANKED_ROWS)
    .map(([, group]) =>
      failureRow(group, runsByFamily.get(group[0].family).length, groups[0][1].length),
    );
  const unsure = jobs.filter((job) => [null, "ended", "lost"].includes(job.state)).length;
  const countIn = (name) => formatCount(failed.filter((job) => job.state === name).length);
  const showAll = () => update({ view: "table", state: ANY_FAILURE, sort: null });
  return el(
    "section.card.ranking",
    { id: "failures", "data-tone": failed.length ? "bad" : "good" },
    headline(
      "Failures",
      formatCount(failed.length),
      `of ${counted(runs.length, "job")}`,
      `${countIn("oom")} out of memory, ${countIn("timeout")} out of time, ${countIn("failed")} other`,
    ),
    rows.length ? rows : el("p.empty", {}, "None of these jobs is known to have failed."),
    rows.length > 0 && button("link", "failures", showAll, "All failures →"),
    captions(
      runs.length > jobs.length &&
        "These are the failures that match the filters, as a share of all runs, however they ended.",
      unsure > 0 && `The outcome of ${counted(unsure, "job")} is unknown.`,
    ),
  );
}

function wasteRow(waste, { jobs, unused, reserved }, most, everyJob) {
  const { family } = jobs[0];
  const runsOfFamily = everyJob.filter((job) => job.family === family);
  const row = rankedRow({
    key: `${waste.key}:${jobs[0].index}`,
    open: () => update({ view: "table", [FAMILY]: family, sort: `-${waste.key}` }),
    label: jobNameLabel(family),
    badge: [
      el("span.muted", {}, counted(jobs.length, "run")),
      killsBadge(sumOf(runsOfFamily, (job) => wasKilledFor(job, waste.measure))),
      caveatTags(jobs, waste.measure),
    ],
    figure: formatAmount(unused),
    bar: stackedBar([
      ["waste", unused / most],
      ["used", (reserved - unused) / most],
    ]),
    detail: waste.habit(jobs, runsOfFamily),
  });
  return withTooltip(row, () => [
    family,
    [
      ["Asked for", `${formatAmount(reserved)} ${waste.unit}`],
      ["Unused", `${formatAmount(unused)} ${waste.unit} (${formatPercent(unused / reserved)})`],
      ["Click", "lists its runs, the worst first"],
    ],
  ]);
}

const wasteTotals = (waste, jobs) => ({
  jobs,
  unused: sumOf(jobs, waste.unused),
  reserved: sumOf(jobs, waste.reserved),
});

// Says what the total leaves out, and which part of it rests on another tool's figures.
function wasteCaptions(waste, jobs, totalled) {
  const leftOut = jobs.filter((job) => waste.unused(job) === null);
  const reasons = groupBy(leftOut, (job) => job.cpu_caveat ?? "with no request or no final figure");
  const counts = [...reasons].map(([reason, group]) => `${formatCount(group.length)} ${reason}`);
  const borrowed = [...groupBy(totalled, waste.measure.caveat)].map(([caveat, group]) => {
    const amount = sumOf(group, waste.unused);
    return (
      amount > 0 &&
      `${formatAmount(amount)} of these ${waste.unit} rest on ${caveat} figures. ${CAVEATS[caveat]}`
    );
  });
  return captions(counts.length > 0 && `Jobs not counted: ${counts.join(", ")}.`, borrowed);
}

// Without requests there is no waste, so this ranks what was used.
function largestUseCard(waste, jobs) {
  const { measure, use } = waste;
  const known = jobs.filter((job) => measure.used(job) !== null);
  const own = known.filter((job) => !isShared(job));
  const largest = sortedBy([...byFamily(own).values()], use.of, true).slice(0, RANKED_ROWS);
  const rows = largest.map((group) =>
    rankedRow({
      key: `${waste.key}:${group[0].index}`,
      open: () => update({ view: "time", [FAMILY]: group[0].family, measure: use.measure }),
      label: jobNameLabel(group[0].family),
      badge: caveatTags(group, measure),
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
  const totals = [...byFamily(totalled).values()].map((group) => wasteTotals(waste, group));
  const worst = sortedBy(totals, (group) => group.unused, true)
    .slice(0, RANKED_ROWS)
    .filter((group) => group.unused > 0);
  const most = Math.max(...worst.map((group) => group.reserved));
  const share = formatPercent(ratioOf(total.unused, total.reserved));
  const context = `${share} of the ${formatAmount(total.reserved)} that were asked for`;
  const showAll = () => update({ view: "table", sort: `-${waste.key}` });
  const footer = el(
    "div.line",
    {},
    button("link", waste.key, showAll, "Worst jobs →"),
    barKeys(false),
  );
  return el(
    "section.card.ranking",
    { id: waste.key, "data-tone": "waste" },
    headline(waste.title, formatAmount(total.unused), waste.unit, context),
    worst.map((group) => wasteRow(waste, group, most, jobs)),
    worst.length > 0 && footer,
    wasteCaptions(waste, jobs, totalled),
  );
}

function findingsCard(jobs) {
  const found = jobs.flatMap((job) => findingLabelsOf(job).map(({ kind }) => ({ kind, job })));
  const tiles = largestFirst(groupBy(found, ({ kind }) => kind)).map(([kind, cases]) => {
    const families = largestFirst(groupBy(cases, ({ job }) => job.family));
    const others = families.length > 1 ? ` and ${otherFamilies(families.length - 1)}` : "";
    return rankedRow({
      key: `finding:${kind}`,
      open: () => update({ view: "table", finding: kind }),
      label: nameLabel(findingTitle(kind)),
      figure: counted(cases.length, "job"),
      detail: shortName(families[0][0]) + others,
    });
  });
  if (!tiles.length) return null;
  return el("section.card", { id: "findings" }, el("h2", {}, "Findings"), el("div", {}, tiles));
}

export function showOverview(container, jobs) {
  const whole = jobs.filter((job) => !job.is_covered);
  fill(
    container,
    el(
      "div.rankings",
      {},
      failuresCard(whole),
      WASTES.map((waste) => wasteCard(waste, whole)),
      whole.some((job) => GPU_WASTE.unused(job) !== null) &&
        wasteCard(GPU_WASTE, whole.filter(hasGpus)),
    ),
    findingsCard(jobs),
    captions(totalsCaption(jobs, whole)),
  );
}
