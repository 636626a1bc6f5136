// The choice of measure and scale, which the box plots and the time series share.

import { el, segmented } from "./dom.js";
import { counted } from "./format.js";
import { MEASURES } from "./measures.js";
import { keyIn, state, update } from "./state.js";

export const chosenMeasure = () => MEASURES[keyIn(MEASURES, state.measure)];

// `scale` is null when there is nothing to draw.
export function chartToolbar(title, scale, ...others) {
  const labels = Object.fromEntries(Object.entries(MEASURES).map(([key, m]) => [key, m.label]));
  const scales = { linear: "Linear", log: "Log" };
  return el(
    "div.toolbar",
    {},
    el("h2", {}, title),
    segmented("Measure", labels, keyIn(MEASURES, state.measure), (measure) => update({ measure })),
    others,
    scale &&
      segmented("Scale", scales, scale.isLog ? "log" : "linear", (kind) => update({ scale: kind })),
  );
}

export function unknownCaption(count, what) {
  return count > 0 && `Not drawn: ${counted(count, "job")} with no known ${what}.`;
}

export function zeroCaption(scale, sorted) {
  return scale.isLog && sorted[0] === 0 && "Zeros are drawn at the low end of the log scale.";
}
