// What every uPlot chart here shares: the theme's colours, axes, the keyboard and cleaning up.

import { tickLabel } from "./axis.js";
import { hideTooltip } from "./tooltip.js";

const livePlots = new Set();

export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

export function plotAxis(options) {
  const family = getComputedStyle(document.body).fontFamily;
  return {
    stroke: themeColour("muted"),
    font: `12px ${family}`,
    labelFont: `12px ${family}`,
    grid: { stroke: themeColour("rule"), width: 1 },
    ticks: { show: false },
    ...options,
  };
}

export function valueAxis(axis, scale, suffix = "") {
  return plotAxis({
    size: suffix ? 78 : 64,
    splits: () => scale.ticks,
    filter: (_, ticks) => ticks,
    values: (_, ticks) => ticks.map((tick) => tickLabel(axis, tick) + (tick ? suffix : "")),
  });
}

// `holder` must be in the page already, since it sets the width.
export function mountPlot(holder, scale, options, data) {
  const y = { distr: scale.isLog ? 3 : 1, range: () => [scale.low, scale.high] };
  const shared = { width: holder.clientWidth, legend: { show: false }, padding: [10, 16, 0, 0] };
  const plot = new uPlot({ ...shared, ...options, scales: { ...options.scales, y } }, data, holder);
  livePlots.add(plot);
  return plot;
}

// uPlot listens to the window until it is told that a chart has gone.
export function releaseDetachedPlots() {
  for (const plot of livePlots) {
    if (plot.root.isConnected) continue;
    livePlots.delete(plot);
    plot.destroy();
  }
}

// Lets the arrow keys step through `count` points. Enter calls `choose`, if there is one.
export function stepWithKeys(holder, count, visit, choose) {
  let at = null;
  holder.tabIndex = 0;
  holder.addEventListener("blur", hideTooltip);
  holder.addEventListener("keydown", (event) => {
    const leap = Math.ceil(count / 20);
    const moves = { ArrowLeft: -1, ArrowRight: 1, PageUp: -leap, PageDown: leap };
    const move = { ...moves, Home: -count, End: count }[event.key];
    if (move) {
      at = Math.min(Math.max((at ?? (move > 0 ? -1 : count)) + move, 0), count - 1);
      visit(at);
    } else if (event.key === "Enter" && at !== null && choose) {
      choose(at);
    } else {
      return;
    }
    event.preventDefault();
  });
}
