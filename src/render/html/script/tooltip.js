// The one tooltip, for the pointer and the keyboard alike.

import { byId, el, fill } from "./dom.js";
import { formatBytes, formatDuration, formatInstant } from "./format.js";
import { jobLabel } from "./jobs.js";

const tooltip = byId("tooltip");

// `facts` are pairs of a label and its text. A pair that is null or false is left out.
export function factList(facts) {
  const rows = facts
    .filter(Boolean)
    .map(([label, text]) => [el("dt", {}, label), el("dd", {}, text)]);
  return el("dl", {}, rows);
}

// x and y are in the window.
export function showTooltip(x, y, title, facts) {
  // An open dialog covers everything outside it.
  const parent = byId("job").open ? byId("job") : document.body;
  parent.append(fill(tooltip, el("strong", {}, title), factList(facts)));
  tooltip.hidden = false;
  const { clientWidth, clientHeight } = document.documentElement;
  const beside = (at, size, room) => Math.max(at + size + 22 > room ? at - size - 14 : at + 14, 4);
  tooltip.style.left = `${beside(x, tooltip.offsetWidth, clientWidth)}px`;
  tooltip.style.top = `${beside(y, tooltip.offsetHeight, clientHeight)}px`;
}

export function hideTooltip() {
  tooltip.hidden = true;
}

export function jobFacts(job, caveat) {
  return [
    ["Job", jobLabel(job)],
    job.cycle !== null && ["Cycle", job.cycle],
    ["Started", formatInstant(job.started)],
    ["State", job.state ?? "unknown"],
    ["Peak memory", formatBytes(job.max_rss_bytes)],
    ["CPU time", formatDuration(job.cpu_time_ms)],
    ["Wall time", formatDuration(job.wall_ms)],
    caveat && ["Note", `${caveat} figure`],
  ];
}

// `describe` gives the title and the facts.
export function withTooltip(element, describe) {
  element.addEventListener("pointermove", (event) => {
    event.stopPropagation();
    showTooltip(event.clientX, event.clientY, ...describe());
  });
  element.addEventListener("focus", () => {
    const box = element.getBoundingClientRect();
    if (!element.matches(":focus-visible")) return;
    showTooltip(box.left + box.width / 2, box.bottom - 10, ...describe());
  });
  element.addEventListener("pointerleave", hideTooltip);
  element.addEventListener("blur", hideTooltip);
  return element;
}
