// Colours with a texture or dashes each, so that neighbours differ for those who see few colours.

import { el } from "./dom.js";
import { themeColour } from "./plot.js";

const TILE = 8;

// The lines in a tile, each as x and y of its two ends.
const TEXTURES = [
  [],
  [[0, 8, 8, 0]],
  [[3, 4, 5, 4]],
  [[0, 0, 8, 8]],
  [[0, 4, 8, 4]],
  [[4, 0, 4, 8]],
  [
    [0, 0, 8, 8],
    [0, 8, 8, 0],
  ],
  [
    [0, 4, 8, 4],
    [4, 0, 4, 8],
  ],
];

const DASHES = [[], [7, 3], [2, 3], [10, 3, 2, 3], [4, 4], [14, 4], [2, 2, 2, 6], [7, 2, 7, 7]];

export const STYLE_COUNT = TEXTURES.length;

// Without a place, it is the grey of what has no name.
export const styleAt = (place) => ({
  colour: place === null ? "other" : `series-${place}`,
  texture: TEXTURES[place] ?? [],
  dash: DASHES[place] ?? [],
});

function canvasOf(width, height) {
  const [wide, high] = [width, height].map((size) => Math.round(size * uPlot.pxRatio));
  const canvas = el("canvas", { width: wide, height: high });
  const context = canvas.getContext("2d");
  context.scale(wide / width, high / height);
  return [canvas, context];
}

function strokeLines(context, lines) {
  context.beginPath();
  for (const [left, top, right, bottom] of lines) {
    context.moveTo(left, top);
    context.lineTo(right, bottom);
  }
  context.stroke();
}

export function patternOf({ colour, texture }) {
  const [tile, context] = canvasOf(TILE, TILE);
  for (const fillStyle of [themeColour("card"), `${themeColour(colour)}99`]) {
    Object.assign(context, { fillStyle });
    context.fillRect(0, 0, TILE, TILE);
  }
  Object.assign(context, { strokeStyle: themeColour(colour), lineWidth: 1.5 });
  strokeLines(context, texture);
  return context.createPattern(tile, "repeat");
}

export function areaSwatch(style) {
  const [canvas, context] = canvasOf(16, 12);
  context.resetTransform();
  context.fillStyle = patternOf(style);
  context.fillRect(0, 0, canvas.width, canvas.height);
  canvas.className = "area-swatch";
  return canvas;
}

export function lineSwatch({ colour, dash = [] }) {
  const [canvas, context] = canvasOf(24, 12);
  Object.assign(context, { strokeStyle: themeColour(colour), lineWidth: 2 });
  context.setLineDash(dash);
  strokeLines(context, [[0, 6, 24, 6]]);
  canvas.className = "line-swatch";
  return canvas;
}
