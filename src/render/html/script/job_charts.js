// One job's series against its limits.

import { BYTE_AXIS, DURATION_AXIS, linearScale, linearTicks, NUMBER_AXIS } from "./axis.js";
import { el, nameLabel } from "./dom.js";
import {
  formatAmount,
  formatBytes,
  formatDuration,
  formatPercent,
  orDash,
  SECOND_MS,
} from "./format.js";
import { drawMarks, markLanes, marksAt, peerLines, programLayers } from "./job_parts.js";
import { seriesOf } from "./jobs.js";
import { mountPlot, plotAxis, stepWithKeys, themeColour, valueAxis } from "./plot.js";
import { areaSwatch, lineSwatch, patternOf, STYLE_COUNT } from "./textures.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

// CPU time comes in ticks of up to 10 ms, so its rate over a very short span is noise.
const SHORTEST_RATE_SPAN_MS = 200;

// GPUs are read every 5 s, and a thinned series can move a reading by that much.
const gpuRateSpanMs = ({ offset_ms: offsets }) =>
  Math.max(Math.min(offsets.at(-1) / 50, 50 * SECOND_MS), SHORTEST_RATE_SPAN_MS);

// The share of the chart's width that shows a sample at the end of a gap, so that no peak is lost.
const SAMPLE_WIDTH = 0.004;

// A counter's growth in each `perMs`. Spans that are short, or skipped it, share a neighbour's rate.
function ratesOf(totals, { offset_ms: offsets, is_gap: gaps }, perMs, spanMs) {
  const rates = offsets.map(() => null);
  const last = totals?.findLastIndex((total) => total !== null) ?? -1;
  let from = -1;
  for (let at = 0; at <= last; at++) {
    const elapsed = offsets[at] - (offsets[from] ?? 0);
    const isShort = Math.min(elapsed, offsets[last] - offsets[at]) < spanMs;
    const mustEnd = at === last || gaps?.[at] || gaps?.[at + 1];
    if (totals[at] === null || elapsed <= 0 || (isShort && !mustEnd)) continue;
    const growth = Math.max(totals[at] - (totals[from] ?? 0), 0);
    if (!gaps?.[at]) rates.fill((growth / elapsed) * perMs, from + 1, at + 1);
    from = at;
  }
  return rates;
}

const hasRise = (values) => values?.some((value) => value > 0);

// It is left out unless a line rises above zero.
function rateChart(title, axis, formatSize, suffix, lines) {
  const format = orDash((rate) => formatSize(rate) + suffix);
  return { title, axis, format, suffix, height: 130, isOptional: true, lines };
}

// A UUID's first digits tell GPUs apart.
const shortGpuName = (name) => name.replace(/^([A-Z]+-[0-9a-f]{8})-[-0-9a-f]{27}$/, "$1");

// One GPU's curves are the job's own. Of several, each has a line.
function gpuCharts(job, series, kinds) {
  const gpus = peerLines(kinds.gpu);
  const each = (key) =>
    gpus.map((gpu) => ({ ...gpu, label: shortGpuName(gpu.name), values: gpu[key] }));
  const rates = (name, perMs) => ratesOf(series[name], series, perMs, gpuRateSpanMs(series));
  const busy = { axis: NUMBER_AXIS, format: formatAmount, height: 150, peer: "a GPU" };
  const fullest = { label: "fullest GPU", colour: "series-0", values: series.gpu_memory_bytes };
  const percents = ({ values, ...line }) => ({
    ...line,
    values: values.map((share) => share && Math.min(100 * share, 100)),
  });
  return [
    {
      ...busy,
      title: "GPUs in use",
      limit: job.gpus,
      limitLabel: "granted",
      lines: [{ label: "GPUs", colour: "series-2", values: rates("gpu_busy_ms", 1) }],
    },
    {
      ...busy,
      title: "Utilisation by GPU",
      format: (percent) => formatPercent(percent && percent / 100),
      suffix: "%",
      arePeers: true,
      lines: gpus.length > 1 ? each("cpu").map(percents) : [],
    },
    {
      ...busy,
      title: "GPU memory",
      axis: BYTE_AXIS,
      format: formatBytes,
      limit: job.gpu_memory_limit_bytes,
      limitLabel: "limit",
      arePeers: gpus.length > 1,
      lines: gpus.length > 1 ? each("memory") : [fullest],
    },
    rateChart("Power", NUMBER_AXIS, formatAmount, " W", [
      { label: "GPUs", colour: "series-1", values: rates("gpu_energy_j", SECOND_MS) },
      { label: "node", colour: "series-3", values: rates("node_energy_j", SECOND_MS) },
    ]),
  ];
}

// `layers` are stacked under the first line, which is filled if there are none. The other lines
// show only if they rise above zero. Lines that `arePeers` all show, and none is filled.
function jobCharts(job, series, kinds) {
  const rates = (name, perMs) => ratesOf(series[name], series, perMs, SHORTEST_RATE_SPAN_MS);
  const cpus = rates("cpu_time_ms", 1);
  const labelled = (curves, valuesOf) =>
    curves.map((curve) => ({ ...curve, label: curve.name, values: valuesOf(curve) }));
  const layers = (valuesOf) =>
    labelled(programLayers(kinds), valuesOf).filter(({ values }) => hasRise(values));
  const shareOfCpus = (layer) =>
    heldBack(layer.cpu).map((share, at) => cpus[at] && share * cpus[at]);
  const isStacked = programLayers(kinds).length > 0;
  const whole = (label, colour) =>
    isStacked ? { label: "job", colour: "text" } : { label, colour };
  const memory = { axis: BYTE_AXIS, format: formatBytes, limitLabel: "limit" };
  const cpu = { axis: NUMBER_AXIS, format: formatAmount, limitLabel: "granted", height: 150 };
  return [
    {
      ...memory,
      title: "Memory",
      limit: job.memory_limit_bytes,
      height: 210,
      layers: layers((layer) => layer.memory),
      lines: [
        { ...whole("memory", "series-0"), values: series.rss_bytes },
        {
          label: "page cache",
          colour: "other",
          values: series.cache_bytes,
          dash: isStacked ? [2, 2] : [],
        },
        { label: "swap", colour: isStacked ? "bad" : "series-1", values: series.swap_bytes },
      ],
    },
    {
      ...cpu,
      title: "CPUs in use",
      limit: job.cpus,
      layers: layers(shareOfCpus),
      lines: [{ ...whole("CPUs", "series-2"), values: cpus }],
    },
    {
      ...memory,
      title: "Memory by node",
      height: 150,
      arePeers: true,
      lines: labelled(peerLines(kinds.node), (node) => node.memory),
    },
    {
      ...cpu,
      title: "CPUs in use by node",
      arePeers: true,
      lines: labelled(peerLines(kinds.node), (node) => node.cpu),
    },
    ...gpuCharts(job, series, kinds),
    rateChart("Disk I/O", BYTE_AXIS, formatBytes, "/s", [
      { label: "read", colour: "series-3", values: rates("io_read_bytes", SECOND_MS) },
      { label: "written", colour: "series-4", values: rates("io_write_bytes", SECOND_MS) },
    ]),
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

// A point's span lies before it, so the pointer may be over the one after the nearest.
function pointUnder(plot, nearest) {
  const [times] = plot.data;
  const isPast = plot.cursor.left > plot.valToPos(times[nearest], "x") + 1;
  return isPast ? Math.min(nearest + 1, times.length - 1) : nearest;
}

function describeCursor(plot, { lines, layers, format, arePeers }, { rows, kinds }) {
  const { idx: nearest, left, top } = plot.cursor;
  if (nearest === null || left < 0) return hideTooltip();
  const at = pointUnder(plot, nearest);
  const box = plot.over.getBoundingClientRect();
  const [times, ...columns] = rows;
  const curves = [...lines, ...layers].map(({ label }, column) => [label, columns[column][at]]);
  // As they lie in the stack, with the top one first.
  const stacked = curves.splice(lines.length).filter(([, value]) => value > 0);
  curves.splice(1, 0, ...stacked.reverse());
  let facts = curves.map(([label, value]) => [label, format(value)]);
  if (arePeers && lines.length > STYLE_COUNT) {
    const ranked = curves.filter(([, value]) => value !== null).sort((a, b) => b[1] - a[1]);
    ranked.splice(STYLE_COUNT / 2, Math.max(ranked.length - STYLE_COUNT, 0));
    facts = ranked.map(([label, value]) => [label, format(value)]);
  }
  const marks = marksAt(kinds, (times[at] + times[Math.max(at - 1, 0)]) / 2);
  const title = `After ${formatDuration(times[at])}`;
  return showTooltip(box.left + left, box.top + top, title, [...marks, ...facts]);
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

// The top of each layer. Rounding must not lift one above the job's own curve.
function stackTops(layers, whole) {
  let below = whole.map(() => 0);
  return layers.map((values, layer) => {
    const isLast = layer === layers.length - 1;
    below = below.map((sum, at) => sum + values[at]);
    return whole.map((most, at) => (most === null || isLast ? most : Math.min(below[at], most)));
  });
}

// As the tables write it, less the zeros: 5s, 1m, 1m15s.
const elapsedLabel = (ms) =>
  ms === 0 ? "0" : formatDuration(ms).replace(/\.0(?=s)|(?<=[a-z])00[a-z]$/, "");

function mountJobChart(holder, chart, series, kinds) {
  const offsets = series.offset_ms;
  const { lines, layers, limit, axis, arePeers } = chart;
  const highest = Math.max(limit, ...lines.map((line) => Math.max(...line.values)));
  const scale = linearScale(axis, highest, Math.floor(chart.height / 30));
  const elapsed = plotAxis({
    size: 28,
    splits: (plot, _, low, high) => linearTicks(DURATION_AXIS, low, high, plot.width / 85),
    values: (_, ticks) => ticks.map(elapsedLabel),
  });
  const stepped = { paths: uPlot.paths.stepped({ align: -1 }), points: { show: false } };
  const isFilled = (at) => at === 0 && !arePeers && !layers.length;
  const drawnLines = lines.map(({ colour, dash = [] }, at) => ({
    ...stepped,
    stroke: themeColour(colour),
    fill: isFilled(at) ? `${themeColour(colour)}26` : undefined,
    dash: dash.map((length) => length * uPlot.pxRatio),
    width: isFilled(at) || (arePeers && lines.length <= STYLE_COUNT) ? 2 : 1.25,
  }));
  // Each layer is filled from its top down to zero, and the lower ones are painted over it.
  const drawnLayers = layers.map((layer) => ({ ...stepped, fill: patternOf(layer), width: 0 }));
  const rows = plotData([...lines, ...layers], series);
  const [times, ...columns] = rows;
  const tops = stackTops(columns.splice(lines.length), columns[0]);
  const options = {
    height: chart.height,
    scales: { x: { time: false, range: () => [0, endOf(series)] } },
    axes: [elapsed, { ...valueAxis(axis, scale, chart.suffix), size: 78 }],
    series: [{}, ...drawnLayers.reverse(), ...drawnLines],
    cursor: {
      y: false,
      drag: { x: false },
      dataIdx: (plot, _, nearest) => pointUnder(plot, nearest),
      ...(layers.length && { points: { show: false } }),
    },
    hooks: {
      drawAxes: [
        (plot) => drawMarks(plot, kinds),
        (plot) => series.is_gap && drawGaps(plot, series),
      ],
      draw: limit > 0 ? [(plot) => drawLimit(plot, limit)] : [],
      setCursor: [(plot) => describeCursor(plot, chart, { rows, kinds })],
    },
  };
  const plot = mountPlot(holder, scale, options, [times, ...tops.reverse(), ...columns]);
  stepWithKeys(holder, offsets.length, (at) =>
    plot.setCursor({ left: plot.valToPos(offsets[at], "x"), top: 10 }),
  );
}

const endOf = (series) => Math.max(series.offset_ms.at(-1), 1);

function jobChartLegend(chart, hasGaps) {
  const { title, lines, layers, limit, limitLabel, format, arePeers, peer = "a node" } = chart;
  const dot = ({ colour }) => el("span.swatch", { style: { background: `var(--${colour})` } });
  const swatch = arePeers || layers.length ? lineSwatch : dot;
  const named = lines.length > STYLE_COUNT ? [{ ...lines[0], label: peer }] : lines;
  return el(
    "figcaption.legend",
    {},
    el("h3", {}, title),
    layers.map((layer) => el("span.sample", {}, areaSwatch(layer), nameLabel(layer.label))),
    named.map((line) => el("span.sample", {}, swatch(line), nameLabel(line.label))),
    hasGaps && el("span.sample", {}, el("span.swatch.gap"), "no samples"),
    limit > 0 && el("span.sample", {}, el("span.dashes"), `${format(limit)} ${limitLabel}`),
  );
}

// `container` must be in the page already.
export function showJobCharts(container, job, kinds) {
  const series = seriesOf(job);
  for (const asked of jobCharts(job, series, kinds)) {
    const chart = { limit: null, layers: [], ...asked };
    const showsZeros = (at) => chart.arePeers || (at === 0 && !chart.isOptional);
    chart.lines = chart.lines.filter(
      ({ values }, at) => hasRise(values) || (showsZeros(at) && values?.includes(0)),
    );
    if (!chart.lines.length) continue;
    const label = `${chart.title} since the job's start. The arrow keys step through it.`;
    const holder = el("div.plot", { role: "application", "aria-label": label });
    const legend = jobChartLegend(chart, "is_gap" in series);
    // The bands on the later charts are those that the first one names.
    const lanes = !container.firstChild && markLanes(kinds, endOf(series));
    container.append(el("figure", {}, legend, lanes, holder));
    mountJobChart(holder, chart, series, kinds);
  }
}
