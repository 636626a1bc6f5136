// What the views of totals share: the bar of unused and used hours, its key, and a caption.

import { cssShare, el } from "./dom.js";
import { counted } from "./format.js";
import { report } from "./jobs.js";

// `parts` are pairs of a tone and a share of the full width.
export function stackedBar(parts) {
  const spans = parts
    .filter(([, share]) => share > 0)
    .map(([tone, share]) => el("span", { "data-tone": tone, style: { width: cssShare(share) } }));
  return el("span.bar", {}, spans);
}

export function barKeys(hasUnknown) {
  const key = (tone, text) => el("span.key", { "data-tone": tone }, text);
  return [key("waste", "unused"), key("used", "used"), hasUnknown && key("unknown", "use unknown")];
}

// `whole` are those of `jobs` that are not steps of another.
export const totalsCaption = (jobs, whole) => [
  jobs.length > whole.length &&
    `Totals leave out ${counted(jobs.length - whole.length, "step")} of jobs with their own rows.`,
  report.has_period && "Of each job, only the hours inside the report's period count.",
];
