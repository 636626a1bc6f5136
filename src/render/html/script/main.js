// Puts the page together, and redraws what a change of state touches.

import { hasOwners, OWNERS_LABEL, showAccounts } from "./accounts.js";
import { showBoxes } from "./boxes.js";
import { button, byId, el, fill, keepingFocus } from "./dom.js";
import { buildFilters, showFilters } from "./filters.js";
import { counted, formatCount, formatDay, formatInstant } from "./format.js";
import { buildJobPanel, showJobPanel } from "./job.js";
import { NO_JOB } from "./job_link.js";
import { allJobs, report, starts } from "./jobs.js";
import { showOverview } from "./overview.js";
import { releaseDetachedPlots } from "./plot.js";
import { filteredJobs } from "./selection.js";
import { keyIn, state, update, watchState } from "./state.js";
import { showTable } from "./table.js";
import { buildTheme } from "./theme.js";
import { showTimeline } from "./timeline.js";
import { hideTooltip } from "./tooltip.js";

const VIEWS = {
  overview: { label: "Overview", show: showOverview },
  table: { label: "Table", show: showTable },
  boxes: { label: "Box plots", show: showBoxes },
  time: { label: "Time series", show: showTimeline },
  ...(hasOwners && { accounts: { label: OWNERS_LABEL, show: showAccounts } }),
};

const chooseView = (view) => view !== keyIn(VIEWS, state.view) && update({ view, page: null });

function showView(changed) {
  const key = keyIn(VIEWS, state.view);
  const jobs = filteredJobs(state);
  const container = byId("view");
  for (const tab of byId("views").children) {
    tab.setAttribute("aria-current", String(tab.dataset.key === key));
  }
  showFilters(jobs, changed);
  if (changed.includes("view") || changed.includes("page")) scrollTo(0, 0);
  const nothing = allJobs.length ? "No job matches these filters." : "This report holds no jobs.";
  keepingFocus(container, () =>
    jobs.length
      ? VIEWS[key].show(container, jobs)
      : fill(container, el("p.card.empty", {}, nothing)),
  );
}

// With no `changed` keys it redraws everything.
function redraw(changed) {
  hideTooltip();
  if (!changed || changed.some((key) => key in NO_JOB)) showJobPanel();
  if (!changed || changed.some((key) => !(key in NO_JOB))) showView(changed ?? []);
  releaseDetachedPlots();
}

function describeReport() {
  const days = new Set(starts.length ? [formatDay(starts.at(-1)), formatDay(starts[0])] : []);
  const parts = [counted(allJobs.length, "job"), [...days].join(" to "), report.filter];
  fill(byId("subject"), parts.filter(Boolean).join(" · "));
  byId("left-out").hidden = report.matching <= allJobs.length;
  fill(
    byId("left-out"),
    `This file holds the latest ${formatCount(allJobs.length)} of ${counted(report.matching, "job")}, `,
    "and every figure in it covers only those. For the others, report with --until or --name.",
  );
  fill(
    byId("colophon"),
    `Made by jobmon ${report.version} on ${formatInstant(report.made)}. `,
    `Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}. `,
    !report.has_every_series &&
      `Series, and the findings that need them, are included for ${counted(report.details.length, "job")}: ` +
        "failures, the most wasteful and the latest. ",
    `Keys: 1 to ${Object.keys(VIEWS).length} choose a view, / searches, `,
    "the arrows move in tables and charts, Enter opens.",
  );
}

function onShortcut(event) {
  const isTyping = event.target.matches("input, select");
  const view = Object.keys(VIEWS)[Number(event.key) - 1];
  if (event.key === "Escape") hideTooltip();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || byId("job").open) return;
  if (view) chooseView(view);
  if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  }
}

function redrawOnNewWidth() {
  let width = document.body.clientWidth;
  new ResizeObserver(() => {
    if (width === document.body.clientWidth) return;
    width = document.body.clientWidth;
    requestAnimationFrame(() => redraw());
  }).observe(document.body);
}

function buildPage() {
  const tabs = Object.entries(VIEWS).map(([view, { label }]) =>
    button("tab", view, () => chooseView(view), label),
  );
  fill(byId("views"), tabs);
  describeReport();
  buildTheme(redraw);
  buildFilters();
  buildJobPanel();
  byId("unopened").remove();
  watchState(redraw);
  document.addEventListener("keydown", onShortcut);
  redrawOnNewWidth();
}

buildPage();
