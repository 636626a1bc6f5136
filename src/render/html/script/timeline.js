// The time series: each run against its start, or against its cycle point.

import { scaleFor } from "./axis.js";
import { chartToolbar, chosenMeasure, unknownCaption, zeroCaption } from "./chart_controls.js";
import { button, captions, el, fill, segmented } from "./dom.js";
import { compareText, DAY_MS, formatClock, formatDay, MINUTE_MS, SECOND_MS } from "./format.js";
import { FAMILY, hasFailed, otherFamilies } from "./jobs.js";
import { CAVEATS, mixesKinds } from "./measures.js";
import { jobNameLabel } from "./names.js";
import { plotAxis } from "./plot.js";
import { mountScatter } from "./scatter.js";
import { state, update } from "./state.js";
import { groupBy, knownSorted, largestFirst, medianOf } from "./stats.js";

const COLOURED_FAMILIES = 8;
const MANY_RUNS = 2000;
const TREND_STEPS = 80;

function dateLabels(_plot, ticks, _axis, _space, stepMs) {
  return ticks.map((ms, at) => {
    if (stepMs >= DAY_MS) return formatDay(ms);
    const isNewDay = at === 0 || formatDay(ms) !== formatDay(ticks[at - 1]);
    return formatClock(ms, stepMs < MINUTE_MS) + (isNewDay ? `\n${formatDay(ms)}` : "");
  });
}

function acrossStarts() {
  return {
    key: "start",
    noun: "start time",
    isTime: true,
    margin: 5 * SECOND_MS,
    xOf: (job) => job.started,
    axis: plotAxis({ space: 100, size: 48, gap: 10, values: dateLabels }),
    choose: (first, last) => update({ since: String(first.started), until: String(last.started) }),
  };
}

// Cycle points are text: dates in any calendar, or integers. They are spaced evenly, in order.
function acrossCycles(jobs) {
  const cycles = [...groupBy(jobs, (job) => job.cycle).keys()].sort(compareText);
  const places = new Map(cycles.map((cycle, place) => [cycle, place]));
  const longest = cycles.reduce((most, cycle) => Math.max(most, cycle.length), 0);
  return {
    key: "cycle",
    noun: "cycle point",
    isTime: false,
    margin: 0.5,
    xOf: (job) => places.get(job.cycle) ?? null,
    axis: plotAxis({
      space: Math.min(longest * 8 + 30, 200),
      size: 36,
      gap: 10,
      incrs: Array.from({ length: 20 }, (_, power) => 2 ** power),
      values: (_, ticks) => ticks.map((place) => cycles[place] ?? ""),
    }),
    choose: (first, last) => update({ firstCycle: first.cycle, lastCycle: last.cycle }),
  };
}

// An end has neighbours on one side only, so their median would lag. Tukey's rule for it is the
// median of the end itself, the line's next point, and where the line's last slope would lead.
const endOfTrend = (end, next, afterNext) => ({
  x: end.x,
  y: medianOf([end.y, next.y, 3 * next.y - 2 * afterNext.y], Number),
});

// A running median. Only figures of one kind share one, so it follows the family's commonest kind.
function trendLine(points) {
  const [[, alike]] = largestFirst(groupBy(points, (point) => String(point.caveat)));
  const last = alike.length - 1;
  const steps = Math.min(last, TREND_STEPS);
  const widest = Math.max(Math.ceil(last / TREND_STEPS), Math.min(Math.floor(last / 10), 6));
  const line = Array.from({ length: steps + 1 }, (_, step) => {
    const at = step && Math.round((step * last) / steps);
    const reach = Math.min(widest, at, last - at);
    return { x: alike[at].x, y: medianOf(alike.slice(at - reach, at + reach + 1), ({ y }) => y) };
  });
  if (steps > 1) {
    [line[0], line[steps]] = [endOfTrend(...line), endOfTrend(...line.slice(-3).reverse())];
  }
  return { colour: points[0].colour, points: line };
}

function limitLine(points, measure) {
  const limits = points
    .map(({ x, job }) => ({ x, y: measure.limit(job) }))
    .filter(({ y }) => y > 0);
  return { colour: "text", isLimit: true, points: limits };
}

function pointsOf(jobs, measure, across) {
  const drawn = jobs.filter((job) => across.xOf(job) !== null && measure.used(job) !== null);
  const isMixed = mixesKinds(drawn, measure);
  const points = drawn.map((job) => ({
    job,
    x: across.xOf(job),
    y: measure.used(job),
    caveat: measure.caveat(job),
    isHollow: isMixed && measure.caveat(job) !== null,
    colour: "other",
  }));
  return points.reverse().sort((a, b) => a.x - b.x);
}

function chartOf(jobs, measure, across) {
  const points = pointsOf(jobs, measure, across);
  if (!points.length) return null;
  const families = largestFirst(groupBy(points, ({ job }) => job.family));
  const lines = families.slice(0, COLOURED_FAMILIES).map(([, runs], at) => {
    for (const point of runs) point.colour = `series-${at}`;
    return trendLine(runs);
  });
  const limits = limitLine(families.length === 1 ? points : [], measure);
  const sorted = knownSorted(points, ({ y }) => y);
  const highest = limits.points.reduce((most, { y }) => Math.max(most, y), sorted.at(-1));
  const scale = scaleFor(measure.axis, sorted, highest, state.scale, 8);
  const hasLimits = limits.points.length > 0;
  return {
    points,
    lines: [...lines, limits],
    hasLimits,
    families,
    sorted,
    scale,
    measure,
    across,
  };
}

function timeLegend({ families, points, hasLimits }) {
  const entries = families.slice(0, COLOURED_FAMILIES).map(([family], at) => {
    const toggle = () => update({ [FAMILY]: state[FAMILY] === family ? null : family });
    const swatch = el("span.swatch", { style: { background: `var(--series-${at})` } });
    return button("sample", `family:${family}`, toggle, swatch, jobNameLabel(family));
  });
  const others = families.length - entries.length;
  const sample = (kind, text) => el("span.sample", {}, el(`span.${kind}`), text);
  return el(
    "div.legend",
    {},
    entries,
    others > 0 && sample("swatch", otherFamilies(others)),
    points.some(({ job }) => hasFailed(job)) && sample("cross", "failed"),
    hasLimits && sample("dashes", "limit"),
  );
}

function timeCaptions({ points, scale, sorted }, unknown) {
  const caveats = [...groupBy(points, (point) => point.caveat).keys()];
  return captions(
    `A dot is a run, and a line follows the median of a ${FAMILY}'s neighbouring runs.`,
    points.length > MANY_RUNS && "Runs that fall on one spot share a dot.",
    "Click a dot to open it, or drag to keep only that span.",
    unknown,
    zeroCaption(scale, sorted),
    points.some((point) => point.isHollow) && `Hollow dots are ${caveats.join(" or ")} figures.`,
    caveats.map((key) => CAVEATS[key]),
  );
}

export function showTimeline(container, jobs) {
  const measure = chosenMeasure();
  const inCycles = jobs.filter((job) => job.cycle !== null).length;
  const wantsCycles = state.across === null ? inCycles > jobs.length / 2 : state.across === "cycle";
  const across = wantsCycles && inCycles > 0 ? acrossCycles(jobs) : acrossStarts();
  const chart = chartOf(jobs, measure, across);
  const title = `${measure.title} by ${across.noun}`;
  const choices = { start: "Start", cycle: "Cycle" };
  const toolbar = chartToolbar(
    title,
    chart?.scale,
    inCycles > 0 && segmented("Across", choices, across.key, (key) => update({ across: key })),
  );
  const undrawn = jobs.length - (chart?.points.length ?? 0);
  const unknown = unknownCaption(undrawn, `${measure.noun} or ${across.noun}`);
  if (!chart) {
    fill(container, el("section.card", {}, toolbar, el("p.empty", {}, unknown)));
    return;
  }
  const holder = el("div.plot", {
    id: "timeline",
    role: "application",
    "data-key": "timeline",
    "aria-label": `${title}. The arrow keys step through the runs, and Enter opens one.`,
  });
  fill(
    container,
    el("section.card", {}, toolbar, timeLegend(chart), holder, timeCaptions(chart, unknown)),
  );
  mountScatter(holder, chart);
}
