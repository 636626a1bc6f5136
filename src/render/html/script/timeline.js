// The time series: each run against its start, or against its cycle point.

import { scaleFor } from "./axis.js";
import { chartToolbar, chosenMeasure, unknownCaption, zeroCaption } from "./chart_controls.js";
import { button, captions, el, fill, segmented } from "./dom.js";
import {
  compareText,
  counted,
  DAY_MS,
  formatClock,
  formatDay,
  formatDuration,
  MINUTE_MS,
  SECOND_MS,
} from "./format.js";
import { hasFailed } from "./jobs.js";
import { CAVEATS } from "./measures.js";
import { plotAxis } from "./plot.js";
import { mountScatter } from "./scatter.js";
import { state, update } from "./state.js";
import { groupBy, knownSorted, largestFirst, medianOf } from "./stats.js";

const COLOURED_NAMES = 8;
const TREND_SPANS = 40;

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
    axis: plotAxis({ space: 100, size: 44, values: dateLabels }),
    describeSpan: formatDuration,
    choose: (from, to) => update({ since: from.toFixed(0), until: to.toFixed(0) }),
  };
}

// Cycle points are text: dates in any calendar, or integers. They are spaced evenly, in order.
function acrossCycles(jobs) {
  const cycles = [...groupBy(jobs, (job) => job.cycle).keys()].sort(compareText);
  const places = new Map(cycles.map((cycle, place) => [cycle, place]));
  const longest = cycles.reduce((most, cycle) => Math.max(most, cycle.length), 0);
  const cycleAt = (place) => cycles[Math.min(Math.max(place, 0), cycles.length - 1)];
  return {
    key: "cycle",
    noun: "cycle point",
    isTime: false,
    margin: 0.5,
    xOf: (job) => places.get(job.cycle) ?? null,
    axis: plotAxis({
      space: Math.min(longest * 8 + 30, 200),
      size: 32,
      incrs: Array.from({ length: 20 }, (_, power) => 2 ** power),
      values: (_, ticks) => ticks.map((place) => cycles[place] ?? ""),
    }),
    describeSpan: (span) => counted(span, "cycle point"),
    choose: (from, to) =>
      update({ firstCycle: cycleAt(Math.ceil(from)), lastCycle: cycleAt(Math.floor(to)) }),
  };
}

// Only figures of one kind share a median, so each line follows its name's commonest kind.
function trendLine(points, spanOf) {
  const [[, alike]] = largestFirst(groupBy(points, (point) => String(point.caveat)));
  const medians = [...groupBy(alike, spanOf).values()].map((near) => ({
    x: medianOf(near, (point) => point.x),
    y: medianOf(near, (point) => point.y),
  }));
  return { colour: points[0].colour, points: medians };
}

function limitLine(points, measure) {
  const limits = points
    .map(({ x, job }) => ({ x, y: measure.limit(job) }))
    .filter(({ y }) => y > 0);
  return { colour: "text", isLimit: true, points: limits };
}

function chartOf(jobs, measure, across) {
  const points = jobs
    .map((job) => ({
      ...{ job, x: across.xOf(job), y: measure.used(job), left: 0.5, top: 0.5 },
      ...{ caveat: measure.caveat(job), colour: "other" },
    }))
    .filter(({ x, y }) => x !== null && y !== null)
    .sort((a, b) => a.x - b.x);
  if (!points.length) return null;
  const names = largestFirst(groupBy(points, ({ job }) => job.name));
  const coloured = names.slice(0, COLOURED_NAMES);
  const span = Math.ceil((points.at(-1).x - points[0].x + 1) / TREND_SPANS);
  const lines = coloured.map(([, runs], at) => {
    for (const point of runs) point.colour = `series-${at}`;
    return trendLine(runs, ({ x }) => Math.floor((x - points[0].x) / span));
  });
  const limits = limitLine(names.length === 1 ? points : [], measure);
  const sorted = knownSorted(points, ({ y }) => y);
  const highest = limits.points.reduce((most, { y }) => Math.max(most, y), sorted.at(-1));
  const scale = scaleFor(measure.axis, sorted, highest, state.scale, 8);
  const hasLimits = limits.points.length > 0;
  return {
    points,
    lines: [...lines, limits],
    hasLimits,
    names,
    span,
    sorted,
    scale,
    measure,
    across,
  };
}

function timeLegend({ names, points, hasLimits }) {
  const entries = names.slice(0, COLOURED_NAMES).map(([name], at) => {
    const toggle = () => update({ name: state.name === name ? null : name });
    const swatch = el("span.swatch", { style: { background: `var(--series-${at})` } });
    return button("sample", `name:${name}`, toggle, swatch, el("span.name", {}, name));
  });
  const others = names.length - entries.length;
  const sample = (kind, text) => el("span.sample", {}, el(`span.${kind}`), text);
  return el(
    "div.legend",
    {},
    entries,
    others > 0 && sample("swatch", counted(others, "other name")),
    points.some(({ job }) => hasFailed(job)) && sample("cross", "failed"),
    hasLimits && sample("dashes", "limit"),
  );
}

function timeCaptions({ points, across, span, scale, sorted }, unknown) {
  const caveats = [...groupBy(points, (point) => point.caveat).keys()];
  return captions(
    `A dot is a run. Lines join the medians of each ${across.describeSpan(span)}.`,
    "Click a dot to open it, or drag to keep only that span.",
    unknown,
    zeroCaption(scale, sorted),
    caveats.length > 0 && `Hollow dots are ${caveats.join(" or ")} figures.`,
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
  const unknown = unknownCaption(undrawn, `${measure.label} or ${across.noun}`);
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
