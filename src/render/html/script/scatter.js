// Draws a dot for each run on uPlot's axes, with trend lines, and finds the dot under the pointer.

import { el } from "./dom.js";
import { hasFailed } from "./jobs.js";
import { mountPlot, stepWithKeys, themeColour, valueAxis } from "./plot.js";
import { chooseJob } from "./state.js";
import { groupBy } from "./stats.js";
import { hideTooltip, jobFacts, showTooltip } from "./tooltip.js";

const REACH_PX = 24;

function placePoints(plot, points, scale) {
  const { min, max } = plot.scales.x;
  const [width, height] = [plot.bbox.width / uPlot.pxRatio, plot.bbox.height / uPlot.pxRatio];
  for (const point of points) {
    point.left = ((point.x - min) / (max - min)) * width;
    point.top = (1 - scale.place(point.y)) * height;
  }
}

// Dots on the same spot are drawn once, which bounds the work however many runs there are.
function drawDots(context, points, radius, isHollow) {
  const spots = new Set();
  for (const { left, top } of points) {
    const spot = Math.round(left / radius) * 4096 + Math.round(top / radius);
    if (spots.has(spot)) continue;
    spots.add(spot);
    context.beginPath();
    context.arc(left, top, radius, 0, 2 * Math.PI);
    if (isHollow) context.stroke();
    else context.fill();
  }
}

function drawCrosses(context, points, size) {
  context.beginPath();
  for (const { left, top } of points) {
    context.moveTo(left - size, top - size);
    context.lineTo(left + size, top + size);
    context.moveTo(left + size, top - size);
    context.lineTo(left - size, top + size);
  }
  context.stroke();
}

function drawLine(context, { points, colour, isLimit }, hasHalo) {
  context.beginPath();
  points.forEach(({ left, top }, at) => {
    if (isLimit && at > 0) context.lineTo(left, points[at - 1].top);
    context.lineTo(left, top);
  });
  context.setLineDash(isLimit ? [6, 4] : []);
  if (hasHalo && !isLimit) {
    // A halo keeps the line apart from the dots of its own colour.
    Object.assign(context, { strokeStyle: themeColour("card"), lineWidth: 4 });
    context.stroke();
  }
  Object.assign(context, { strokeStyle: themeColour(colour), lineWidth: isLimit ? 1.5 : 2 });
  context.stroke();
}

function drawScatter(plot, { points, lines, scale }) {
  const context = plot.ctx;
  const crowding = points.length / (plot.bbox.width / uPlot.pxRatio);
  const radius = crowding > 3 ? 1.4 : crowding > 0.5 ? 2.1 : 3.2;
  context.save();
  context.translate(plot.bbox.left, plot.bbox.top);
  context.scale(uPlot.pxRatio, uPlot.pxRatio);
  placePoints(plot, [...points, ...lines.flatMap((line) => line.points)], scale);
  Object.assign(context, {
    globalAlpha: crowding > 3 ? 0.35 : 0.6,
    lineWidth: 1,
    lineJoin: "round",
  });
  const kinds = groupBy(points, (point) =>
    hasFailed(point.job) ? null : `${point.colour} ${!point.isHollow}`,
  );
  for (const [, kind] of [...kinds].sort()) {
    context.fillStyle = context.strokeStyle = themeColour(kind[0].colour);
    drawDots(context, kind, radius, kind[0].isHollow);
  }
  context.globalAlpha = crowding > 8 ? 0.6 : 1;

  Object.assign(context, { strokeStyle: themeColour("bad"), lineWidth: radius / 2 });
  drawCrosses(
    context,
    points.filter((point) => hasFailed(point.job)),
    radius + 0.8,
  );
  context.globalAlpha = 1;
  for (const line of lines) drawLine(context, line, crowding > 3);
  context.restore();
}

function pointNear(plot, points, event) {
  const box = plot.over.getBoundingClientRect();
  const [left, top] = [event.clientX - box.left, event.clientY - box.top];
  let nearest = null;
  let least = REACH_PX ** 2;
  for (const point of points) {
    const distance = (point.left - left) ** 2 + (point.top - top) ** 2;
    if (distance < least) [nearest, least] = [point, distance];
  }
  return nearest;
}

function makeInteractive(holder, plot, points) {
  const ring = plot.over.appendChild(el("span.ring", { hidden: "" }));
  const highlight = (point) => {
    ring.hidden = !point;
    if (!point) return hideTooltip();
    Object.assign(ring.style, { left: `${point.left}px`, top: `${point.top}px` });
    const box = plot.over.getBoundingClientRect();
    const facts = jobFacts(point.job, point.caveat);
    return showTooltip(box.left + point.left, box.top + point.top, point.job.name, facts);
  };
  plot.over.addEventListener("pointermove", (event) => highlight(pointNear(plot, points, event)));
  plot.over.addEventListener("pointerleave", () => highlight(null));
  plot.over.addEventListener("click", (event) => {
    const point = pointNear(plot, points, event);
    if (point) chooseJob(point.job);
  });
  stepWithKeys(
    holder,
    points.length,
    (at) => highlight(points[at]),
    (at) => chooseJob(points[at].job),
  );
}

// `chart.points` are in order of x. A drag gives `across.choose` its first and last jobs.
export function mountScatter(holder, chart) {
  const { points, scale, measure, across } = chart;
  const [first, last] = [points[0].x, points.at(-1).x];
  const margin = Math.max((last - first) * 0.015, across.margin);
  const onSelect = (plot) => {
    const { left, width } = plot.select;
    if (width <= 0) return;
    const inside = points.filter((point) => point.left >= left && point.left <= left + width);
    // Choosing redraws the view, which must wait until uPlot is done with this event.
    setTimeout(() => {
      plot.setSelect({ left: 0, width: 0 }, false);
      if (inside.length) across.choose(inside[0].job, inside.at(-1).job);
    });
  };
  const options = {
    height: Math.max(Math.min(innerHeight - 370, holder.clientWidth, 620), 300),
    ms: 1,
    scales: { x: { time: across.isTime, range: () => [first - margin, last + margin] } },
    axes: [across.axis, valueAxis(measure.axis, scale)],
    series: [{}, { paths: () => null, points: { show: false } }],
    cursor: { x: false, y: false, points: { show: false }, drag: { setScale: false, dist: 8 } },
    hooks: { draw: [(plot) => drawScatter(plot, chart)], setSelect: [onSelect] },
  };
  const corners = [
    [first - margin, last + margin],
    [scale.low, scale.high],
  ];
  makeInteractive(holder, mountPlot(holder, scale, options, corners), points);
}
