// A job's parts: their tables, and the phases and steps on its charts.

import { captions, cssShare, el, nameLabel } from "./dom.js";
import { counted, formatDuration } from "./format.js";
import { themeColour } from "./plot.js";
import { areaSwatch, lineSwatch, STYLE_COUNT, styleAt } from "./textures.js";
import { withTooltip } from "./tooltip.js";

const MARKED_KINDS = { phase: "Phase", step: "Step" };

// The last layer is what no program explains.
export function programLayers({ program }) {
  const curves = program?.curves ?? [];
  return curves.map((curve, at) => ({ ...curve, ...styleAt(at + 1 < curves.length ? at : null) }));
}

// Of nodes or GPUs. More than there are styles all look alike.
export function peerLines(parts) {
  const curves = parts?.curves ?? [];
  return curves.map((curve, at) => ({
    ...curve,
    ...styleAt(curves.length > STYLE_COUNT ? 0 : at),
  }));
}

function swatchesOf(kind, kinds) {
  if (kind === "program") return programLayers(kinds).map((one) => [one.name, areaSwatch(one)]);
  const lines = kinds[kind].curves.length > 1 ? peerLines(kinds[kind]) : [];
  return lines.length > STYLE_COUNT ? [] : lines.map((one) => [one.name, lineSwatch(one)]);
}

function partTable(kind, kinds) {
  const { title, note, columns } = kinds[kind];
  const [names, ...figures] = columns;
  const swatches = new Map(swatchesOf(kind, kinds));
  const kills = figures.find(({ name }) => name === "killed")?.cells;
  const side = ({ name, isText }) => (isText && name !== "killed" ? "text" : "number");
  const nameCell = (name) =>
    el(
      "th.text",
      { scope: "row", title: name },
      el(
        "span.part",
        {},
        swatches.get(name) ?? (swatches.size > 0 && el("span.area-swatch")),
        nameLabel(name),
      ),
    );
  const rows = names.cells.map((name, row) =>
    el(
      "tr",
      { "data-tone": Boolean(kills?.[row]) && "bad" },
      nameCell(name ?? "–"),
      figures.map((column) =>
        el(
          `td.${side(column)}`,
          { "data-column": column.name, "data-header": column.header },
          column.cells[row] ?? "–",
        ),
      ),
    ),
  );
  const headers = columns.map((one) => el(`th.${side(one)}`, { scope: "col" }, one.header));
  const table = el("table", {}, el("thead", {}, el("tr", {}, headers)), el("tbody", {}, rows));
  return el(
    "section.parts",
    { "data-kind": kind },
    el("h3", {}, title),
    el("div.scroller", {}, table),
    captions(note),
  );
}

export const partTables = (kinds) => Object.keys(kinds).map((kind) => partTable(kind, kinds));

// Phases are bands behind the curves, in two shades by turns.
export function drawMarks(plot, kinds) {
  const { ctx: context, bbox } = plot;
  const place = (ms) => Math.round(plot.valToPos(Math.min(ms, plot.scales.x.max), "x", true));
  context.save();
  (kinds.phase?.marks ?? []).forEach(({ from, to }, at) => {
    context.fillStyle = `${themeColour("accent")}${at % 2 ? "08" : "1c"}`;
    context.fillRect(place(from), bbox.top, place(to) - place(from), bbox.height);
  });
  context.restore();
}

function markBar(title, { name, from, to }, endMs) {
  const style = { left: cssShare(from / endMs), right: cssShare(1 - to / endMs) };
  const facts = [
    ["From", formatDuration(from)],
    ["To", formatDuration(to)],
  ];
  return withTooltip(el("span.mark", { style }, name), () => [`${title} ${name}`, facts]);
}

// Rows of named bars, which line up with the time axis of the chart beside them.
export function markLanes(kinds, endMs) {
  return Object.entries(MARKED_KINDS).map(([kind, title]) => {
    const { marks = [], unmarked } = kinds[kind] ?? {};
    const count = marks.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
    const lanes = Array.from({ length: count }, (_, lane) => {
      const inLane = marks.filter((mark) => mark.lane === lane && mark.from < endMs);
      return el(
        "div.lane",
        { "data-kind": kind },
        el("span.muted", {}, lane === 0 && title),
        el(
          "div",
          {},
          inLane.map((mark) => markBar(title, mark, endMs)),
        ),
      );
    });
    return [lanes, unmarked > 0 && el("p.muted", {}, `Not drawn: ${counted(unmarked, kind)}.`)];
  });
}

// The phase and the steps at a moment, as facts for a tooltip.
export function marksAt(kinds, ms) {
  return Object.entries(MARKED_KINDS).map(([kind, title]) => {
    const marks = (kinds[kind]?.marks ?? []).filter(({ from, to }) => from <= ms && ms < to);
    return marks.length > 0 && [title, marks.map(({ name }) => name).join(", ")];
  });
}
