// A box plot for each family. They are rows of a table, so they sort, take the focus and wrap.

import { scaleFor, tickLabel } from "./axis.js";
import { chartToolbar, chosenMeasure, unknownCaption, zeroCaption } from "./chart_controls.js";
import { button, captions, cssShare, el, fill, killsBadge, walkable } from "./dom.js";
import { counted, formatCount } from "./format.js";
import { FAMILY, hasFailed, hasFamilies } from "./jobs.js";
import { CAVEATS, mixesKinds, wasKilledFor } from "./measures.js";
import { jobNameLabel } from "./names.js";
import { cellsOf, sortableHeaders, sortedRows, sortMenu, sortOrder } from "./sorting.js";
import { chooseJob, state, update } from "./state.js";
import { groupBy, knownSorted, percentile } from "./stats.js";
import { jobFacts, withTooltip } from "./tooltip.js";

const BOXES_AT_FIRST = 40;
const MAX_BOXES = 400;
const OUTLIER_PLACES = 150;

const KILLS = { oom: "killed for memory", timeout: "killed at the time limit" };

function boxColumns({ format }) {
  const figure = (label, value, more) => ({
    label,
    value,
    cell: (box) => format(value(box)),
    ...more,
  });
  const nameCell = (box) =>
    el(
      "div.tagged",
      {},
      jobNameLabel(box.family),
      box.caveat && el("span.tag", {}, box.caveat),
      killsBadge(box.kills),
    );
  const runs = (box) => box.jobs.length;
  return {
    name: {
      label: hasFamilies ? "Family" : "Name",
      isText: true,
      value: (box) => box.family,
      cell: nameCell,
    },
    runs: figure("Runs", runs, { isMinor: true, cell: (box) => formatCount(runs(box)) }),
    median: figure("Median", (box) => box.median),
    p95: figure("95th", (box) => box.p95, { help: "95th percentile", isMinor: true }),
    max: figure("Max", (box) => box.max),
  };
}

// Whiskers reach the last run within one and a half box widths of the box. A run that was killed
// reached its limit, whatever the last poll saw.
function boxOf(jobs, measure, isMixed, killsOfFamily) {
  const sorted = knownSorted(jobs, measure.used);
  const [min, q1, median, q3, p95, max] = [0, 25, 50, 75, 95, 100].map((p) =>
    percentile(sorted, p),
  );
  const limit = measure.limit(jobs[0]);
  const reach = 1.5 * (q3 - q1);
  return {
    jobs,
    family: jobs[0].family,
    caveat: measure.caveat(jobs[0]),
    isApart: isMixed && measure.caveat(jobs[0]) !== null,
    limit,
    kills: jobs.filter((job) => wasKilledFor(job, measure)).length,
    reached: killsOfFamily.reduce((most, job) => Math.max(most, measure.limit(job) ?? limit), max),
    low: sorted.find((value) => value >= q1 - reach),
    high: sorted.findLast((value) => value <= q3 + reach),
    ...{ min, q1, median, q3, p95, max },
  };
}

// The outliers, and every run that was killed at its limit.
function runDots(box, measure, scale) {
  const isKilled = (job) => wasKilledFor(job, measure);
  const marked = box.jobs.filter(
    (job) => isKilled(job) || measure.used(job) < box.low || measure.used(job) > box.high,
  );
  const places = groupBy(marked, (job) =>
    Math.round(scale.place(measure.used(job)) * OUTLIER_PLACES),
  );
  return [...places.values()].map((jobs) => {
    const job = jobs.find(isKilled) ?? jobs.find(hasFailed) ?? jobs[0];
    const outlier = hasFailed(job) ? "span.outlier.failed" : "span.outlier";
    const dot = el(isKilled(job) ? "span.killed" : outlier, {
      style: { left: cssShare(scale.place(measure.used(job))) },
      onclick: (event) => {
        event.stopPropagation();
        chooseJob(job);
      },
    });
    const others = jobs.length > 1 && ["Also here", counted(jobs.length - 1, "other run")];
    return withTooltip(dot, () => [job.name, [...jobFacts(job, box.caveat), others]]);
  });
}

const hasSpare = (box) => box.limit > box.reached && !box.isApart && box.caveat !== "partial";

function boxDrawing(box, measure, scale) {
  const mark = (kind, from, to = from) =>
    el(`span.${kind}`, {
      style: {
        left: cssShare(scale.place(from)),
        width: cssShare(scale.place(to) - scale.place(from)),
      },
    });
  const { format } = measure;
  const description = `from ${format(box.min)}, the middle half ${format(box.q1)} to ${format(box.q3)}`;
  return el(
    box.isApart ? "div.track.apart" : "div.track",
    { role: "img", "aria-label": description },
    scale.ticks.map((tick) => mark("rule", tick)),
    hasSpare(box) && mark("spare", box.reached, box.limit),
    mark("whisker", box.low, box.high),
    mark("box", box.q1, box.q3),
    mark("median", box.median),
    box.limit > 0 && mark("limit", box.limit),
    runDots(box, measure, scale),
  );
}

function boxRow(box, measure, scale, order) {
  const { format } = measure;
  const [name, ...figures] = cellsOf(box, order);
  const drawing = el("td.drawing", {}, boxDrawing(box, measure, scale));
  const onclick = () => update({ view: "time", [FAMILY]: box.family });
  return withTooltip(el("tr", { onclick }, name, drawing, figures), () => [
    box.family,
    [
      ["Runs", formatCount(box.jobs.length)],
      box.kills > 0 && ["Killed", formatCount(box.kills)],
      ["Highest", format(box.max)],
      ["Middle half", `${format(box.q1)} to ${format(box.q3)}`],
      ["Median", format(box.median)],
      ["Lowest", format(box.min)],
      box.limit > 0 && ["Latest limit", format(box.limit)],
      ["Click", "shows its runs over time"],
    ],
  ]);
}

function boxTable(boxes, measure, scale, order) {
  const [name, ...figures] = sortableHeaders(order);
  const ticks = scale.ticks.map((tick) =>
    el(
      "span.tick",
      { style: { left: cssShare(scale.place(tick)) } },
      tickLabel(measure.axis, tick),
    ),
  );
  const axis = el(
    "th.drawing",
    { scope: "col", "aria-label": measure.title },
    el("div.track", {}, ticks),
  );
  return el(
    "table",
    { id: "boxes" },
    el("thead", {}, el("tr", {}, name, axis, figures)),
    el("tbody", {}, walkable(boxes.map((box) => boxRow(box, measure, scale, order)))),
  );
}

function moreBoxes(shown, count) {
  if (shown === count) return null;
  const most = Math.min(count, MAX_BOXES);
  return el(
    "p.more",
    {},
    `The first ${formatCount(shown)} of ${formatCount(count)} in this order. `,
    shown < most
      ? button("link", "more", () => update({ boxes: "more" }), `Show ${formatCount(most)}`)
      : "Sort or search to reach the others.",
  );
}

function boxLegend(boxes, measure) {
  const entry = (kind, text) =>
    el("span.sample", {}, el("span.track", {}, el(`span.${kind}`)), text);
  return el(
    "div.legend",
    {},
    entry("box", "middle half"),
    entry("median", "median"),
    entry("whisker", "runs within 1.5 box widths"),
    entry("outlier", "outlier"),
    entry("outlier.failed", "failed outlier"),
    boxes.some((box) => box.kills > 0) && entry("killed", KILLS[measure.killedIn]),
    boxes.some((box) => box.limit > 0) && entry("limit", "latest limit"),
    boxes.some(hasSpare) && entry("spare", "never reached"),
  );
}

export function showBoxes(container, jobs) {
  const measure = chosenMeasure();
  const title = `${measure.title} by ${FAMILY}`;
  const known = jobs.filter((job) => measure.used(job) !== null);
  const unknown = unknownCaption(jobs.length - known.length, measure.noun);
  if (!known.length) {
    fill(container, el("section.card", {}, chartToolbar(title, null), el("p.empty", {}, unknown)));
    return;
  }
  const groups = groupBy(known, (job) => `${measure.caveat(job)} ${job.family}`);
  const isMixed = mixesKinds(known, measure);
  const kills = groupBy(jobs, (job) => (wasKilledFor(job, measure) ? job.family : null));
  const all = [...groups.values()].map((group) =>
    boxOf(group, measure, isMixed, kills.get(group[0].family) ?? []),
  );
  const order = sortOrder(boxColumns(measure), "boxSort", "-median");
  const boxes = sortedRows(all, order).slice(0, state.boxes ? MAX_BOXES : BOXES_AT_FIRST);
  const sorted = knownSorted(
    boxes.flatMap((box) => box.jobs),
    measure.used,
  );
  const highest = Math.max(sorted.at(-1), ...boxes.map((box) => box.limit));
  const maxTicks = Math.max(Math.floor(container.clientWidth / 130), 4);
  const scale = scaleFor(measure.axis, sorted, highest, state.scale, maxTicks);
  const caveats = [...groupBy(boxes, (box) => box.caveat).keys()].map((key) => CAVEATS[key]);
  fill(
    container,
    el(
      "section.card",
      {},
      chartToolbar(title, scale),
      sortMenu(order),
      boxTable(boxes, measure, scale, order),
      moreBoxes(boxes.length, all.length),
      boxLegend(boxes, measure),
      captions(
        "One dot stands for the runs that it covers.",
        unknown,
        zeroCaption(scale, sorted),
        caveats,
      ),
    ),
  );
}
