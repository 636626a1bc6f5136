// One job's series against its limits.

import {
  BYTE_AXIS,
  DURATION_AXIS,
  linearScale,
  linearTicks,
  NUMBER_AXIS,
  tickLabel,
} from "./axis.js";
import { el } from "./dom.js";
import { formatAmount, formatBytes, formatDuration, SECOND_MS } from "./format.js";
import { seriesOf } from "./jobs.js";
import { mountPlot, plotAxis, stepWithKeys, themeColour, valueAxis } from "./plot.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

// CPU time comes in ticks of up to 10 ms, so its rate over a very short span is noise.
const SHORTEST_RATE_SPAN_MS = 200;

// The share of the chart's width that shows a sample at the end of a gap, so that no peak is lost.
const SAMPLE_WIDTH = 0.004;

// A counter's growth in each `perMs`. Spans that are short, or skipped it, share a neighbour's rate.
function ratesOf(totals, { offset_ms: offsets, is_gap: gaps }, perMs) {
  const rates = offsets.map(() => null);
  const last = totals?.findLastIndex((total) => total !== null) ?? -1;
  let from = -1;
  for (let at = 0; at <= last; at++) {
    const elapsed = offsets[at] - (offsets[from] ?? 0);
    const isShort = Math.min(elapsed, offsets[last] - offsets[at]) < SHORTEST_RATE_SPAN_MS;
    const mustEnd = at === last || gaps?.[at] || gaps?.[at + 1];
    if (totals[at] === null || elapsed <= 0 || (isShort && !mustEnd)) continue;
    const growth = Math.max(totals[at] - (totals[from] ?? 0), 0);
    if (!gaps?.[at]) rates.fill((growth / elapsed) * perMs, from + 1, at + 1);
    from = at;
  }
  return rates;
}

// The first line of each is filled. The others show only if they rise above zero.
function jobCharts(job, series) {
  const rates = (name, perMs) => ratesOf(series[name], series, perMs);
  return [
    {
      title: "Memory",
      axis: BYTE_AXIS,
      format: formatBytes,
      limit: job.memory_limit_bytes,
      limitLabel: "limit",
      height: 210,
      lines: [
        { label: "memory", colour: "series-0", values: series.rss_bytes },
        { label: "page cache", colour: "other", values: series.cache_bytes },
        { label: "swap", colour: "series-1", values: series.swap_bytes },
      ],
    },
    {
      title: "CPUs in use",
      axis: NUMBER_AXIS,
      format: formatAmount,
      limit: job.cpus,
      limitLabel: "granted",
      height: 150,
      lines: [{ label: "CPUs", colour: "series-2", values: rates("cpu_time_ms", 1) }],
    },
    {
      title: "Disk I/O",
      axis: BYTE_AXIS,
      format: (rate) => (rate === null ? "–" : `${formatBytes(rate)}/s`),
      suffix: "/s",
      limit: null,
      height: 130,
      isOptional: true,
      lines: [
        { label: "read", colour: "series-3", values: rates("io_read_bytes", SECOND_MS) },
        { label: "written", colour: "series-4", values: rates("io_write_bytes", SECOND_MS) },
      ],
    },
  ];
}

function drawLimit(plot, limit) {
  const { ctx: context, bbox } = plot;
  const top = plot.valToPos(limit, "y", true);
  context.save();
  Object.assign(context, { strokeStyle: themeColour("text"), lineWidth: 1.5 * uPlot.pxRatio });
  context.setLineDash([6 * uPlot.pxRatio, 4 * uPlot.pxRatio]);
  context.beginPath();
  context.moveTo(bbox.left, top);
  context.lineTo(bbox.left + bbox.width, top);
  context.stroke();
  context.restore();
}

function describeCursor(plot, { lines, format }) {
  const { idx: at, left, top } = plot.cursor;
  if (at === null || left < 0) return hideTooltip();
  const box = plot.over.getBoundingClientRect();
  const facts = lines.map(({ label }, line) => [label, format(plot.data[line + 1][at])]);
  return showTooltip(
    box.left + left,
    box.top + top,
    `After ${formatDuration(plot.data[0][at])}`,
    facts,
  );
}

// A point stands for the span before it, and for those of any points that skipped its metric.
function heldBack(values, gaps) {
  const held = [...values];
  for (let at = held.length - 2; at >= 0; at--) {
    if (!gaps?.[at + 1]) held[at] ??= held[at + 1];
  }
  return held;
}

// uPlot's columns. The first point reaches back to the start, and one after a gap hardly at all.
function plotData(lines, { offset_ms: offsets, is_gap: gaps }) {
  const levels = lines.map(({ values }) => heldBack(values, gaps));
  const rows = [[0, ...levels.map((values) => values[0])]];
  offsets.forEach((offset, at) => {
    // Other nodes' points cut a gap into pieces. Of their levels only the peaks are drawn.
    const isInside = (values) => gaps?.[at] && gaps[at + 1] && values[at] <= values[at + 1];
    const row = levels.map((values) => (isInside(values) ? null : values[at]));
    if (gaps?.[at]) {
      const from = Math.max(offset - offsets.at(-1) * SAMPLE_WIDTH, offsets[at - 1]);
      rows.push([(offsets[at - 1] + from) / 2, ...row.map(() => null)], [from, ...row]);
    }
    rows.push([offset, ...row]);
  });
  return rows[0].map((_, column) => rows.map((row) => row[column]));
}

function drawGaps(plot, { offset_ms: offsets, is_gap: gaps }) {
  const { ctx: context, bbox } = plot;
  const left = (at) => Math.round(plot.valToPos(offsets[at], "x", true));
  context.save();
  context.fillStyle = `${themeColour("other")}40`;
  gaps.forEach((isGap, at) => {
    if (isGap) context.fillRect(left(at - 1), bbox.top, left(at) - left(at - 1), bbox.height);
  });
  context.restore();
}

function mountJobChart(holder, chart, series) {
  const offsets = series.offset_ms;
  const { lines, limit, axis } = chart;
  const highest = Math.max(limit, ...lines.flatMap((line) => line.values));
  const scale = linearScale(axis, highest, Math.floor(chart.height / 30));
  const elapsed = plotAxis({
    size: 28,
    splits: (plot, _, low, high) => linearTicks(DURATION_AXIS, low, high, plot.width / 85),
    values: (_, ticks) => ticks.map((tick) => tickLabel(DURATION_AXIS, tick)),
  });
  const drawn = lines.map(({ colour }, at) => ({
    stroke: themeColour(colour),
    fill: at === 0 ? `${themeColour(colour)}26` : undefined,
    width: at === 0 ? 2 : 1.25,
    paths: uPlot.paths.stepped({ align: -1 }),
    points: { show: false },
  }));
  const options = {
    height: chart.height,
    scales: { x: { time: false, range: () => [0, Math.max(offsets.at(-1), 1)] } },
    axes: [elapsed, { ...valueAxis(axis, scale, chart.suffix), size: 78 }],
    series: [{}, ...drawn],
    cursor: { y: false, drag: { x: false } },
    hooks: {
      drawAxes: series.is_gap ? [(plot) => drawGaps(plot, series)] : [],
      draw: limit > 0 ? [(plot) => drawLimit(plot, limit)] : [],
      setCursor: [(plot) => describeCursor(plot, chart)],
    },
  };
  const plot = mountPlot(holder, scale, options, plotData(lines, series));
  stepWithKeys(holder, offsets.length, (at) =>
    plot.setCursor({ left: plot.valToPos(offsets[at], "x"), top: 10 }),
  );
}

function jobChartLegend({ title, lines, limit, limitLabel, format }, hasGaps) {
  const swatch = (colour) => el("span.swatch", { style: { background: `var(--${colour})` } });
  return el(
    "figcaption.legend",
    {},
    el("h3", {}, title),
    lines.map(({ label, colour }) => el("span.sample", {}, swatch(colour), label)),
    hasGaps && el("span.sample", {}, el("span.swatch.gap"), "no samples"),
    limit > 0 && el("span.sample", {}, el("span.dashes"), `${format(limit)} ${limitLabel}`),
  );
}

// `container` must be in the page already.
export function showJobCharts(container, job) {
  const series = seriesOf(job);
  for (const chart of jobCharts(job, series)) {
    chart.lines = chart.lines.filter(({ values }, at) =>
      values?.some((value) => value > 0 || (value === 0 && at === 0 && !chart.isOptional)),
    );
    if (!chart.lines.length) continue;
    const label = `${chart.title} since the job's start. The arrow keys step through it.`;
    const holder = el("div.plot", { role: "application", "aria-label": label });
    container.append(el("figure", {}, jobChartLegend(chart, "is_gap" in series), holder));
    mountJobChart(holder, chart, series);
  }
}
