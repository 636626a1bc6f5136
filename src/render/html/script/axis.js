// Axes whose ticks are round in their own units: 4 GiB and 15 min, not 5e9 and 1e6.

import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./format.js";

const multiples = (unit, factors) => factors.map((factor) => factor * unit);
const decades = (from, to) =>
  Array.from({ length: to - from + 1 }, (_, at) => multiples(10 ** (from + at), [1, 2, 5])).flat();
const powersOfTwo = Array.from({ length: 65 }, (_, power) => 2 ** power);

// `steps` are the distances that a linear axis may use, and `rungs` the ticks of a logarithmic one.
export const BYTE_AXIS = {
  units: ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"].map((name, at) => [1024 ** at, name]),
  steps: powersOfTwo,
  rungs: powersOfTwo,
};

export const DURATION_AXIS = {
  units: [
    [1, "ms"],
    [SECOND_MS, "s"],
    [MINUTE_MS, "min"],
    [HOUR_MS, "h"],
    [DAY_MS, "d"],
  ],
  steps: [
    ...decades(0, 3),
    ...multiples(SECOND_MS, [10, 15, 30]),
    ...multiples(MINUTE_MS, [1, 2, 5, 10, 15, 30]),
    ...multiples(HOUR_MS, [1, 2, 3, 6, 12]),
    ...multiples(DAY_MS, decades(0, 11)),
  ],
  rungs: [
    ...multiples(1, [1, 3, 10, 30, 100, 300]),
    ...multiples(SECOND_MS, [1, 3, 10, 30]),
    ...multiples(MINUTE_MS, [1, 3, 10, 30]),
    ...multiples(HOUR_MS, [1, 3, 8]),
    ...multiples(DAY_MS, [1, 3, 10, 30, 100, 300, 1e3, 1e4, 1e6, 1e9, 1e12]),
  ],
};

export const NUMBER_AXIS = { units: [[1, ""]], steps: decades(-2, 18) };

// In the largest unit that needs at most two decimals.
export function tickLabel(axis, value) {
  if (value === 0) return "0";
  const fits = ([size]) => value >= size && Number.isInteger((value / size) * 4);
  const [size, name] = axis.units.findLast(fits) ?? axis.units[0];
  return `${Number((value / size).toFixed(2))} ${name}`.trim();
}

export function linearTicks(axis, low, high, maxTicks) {
  const step = axis.steps.find((size) => (high - low) / size <= maxTicks) ?? high - low;
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, at) => (first + at) * step);
}

// A scale has its ends, its ticks, and place(), which maps a value to between 0 and 1.
export function linearScale(axis, highest, maxTicks) {
  const high = Math.max(highest * 1.06, axis.steps[0]);
  const place = (value) => value / high;
  return { low: 0, high, ticks: linearTicks(axis, 0, high, maxTicks), place };
}

// Zero has no logarithm, so it sits at the low end.
function logScale(axis, lowest, highest, maxTicks) {
  const low = (axis.rungs.findLast((rung) => rung <= lowest) ?? axis.rungs[0]) / 1.15;
  const high = Math.max(highest, low * 4) * 1.25;
  const rungs = axis.rungs.filter((rung) => rung >= low && rung <= high);
  const place = (value) => Math.log(Math.max(value, low) / low) / Math.log(high / low);
  const ticks = [];
  for (const rung of rungs) {
    if (!ticks.length || place(rung) - place(ticks.at(-1)) >= 0.8 / maxTicks) ticks.push(rung);
  }
  return { low, high, ticks, place, isLog: true };
}

// `kind` is "linear", "log", or null to go by the spread of `sorted`.
export function scaleFor(axis, sorted, highest, kind, maxTicks) {
  const lowest = sorted.find((value) => value > 0) ?? 1;
  const isWide = highest > 40 * Math.max(sorted[Math.floor(sorted.length / 10)], lowest);
  return kind === "log" || (kind === null && isWide)
    ? logScale(axis, lowest, highest, maxTicks)
    : linearScale(axis, highest, maxTicks);
}
