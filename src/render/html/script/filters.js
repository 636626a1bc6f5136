// The bar of filters, which every view obeys.

import { button, byId, el, fill } from "./dom.js";
import { compareText, counted, formatCount, formatInstant } from "./format.js";
import { allJobs, findingTitlesOf, hasFailed } from "./jobs.js";
import { ANY_FAILURE, activeFilters, NO_FILTERS, state, update } from "./state.js";
import { groupBy, largestFirst } from "./stats.js";

const MAX_MENU_ITEMS = 300;
const TYPING_PAUSE_MS = 120;

const MENUS = [
  ["name", "All names", (job) => job.name],
  ["state", "All states", (job) => (hasFailed(job) ? [ANY_FAILURE, job.state] : job.state)],
  ["finding", "Findings", findingTitlesOf],
  ["user", "All users", (job) => job.user],
  ["workflow", "All workflows", (job) => job.workflow],
];

const SPANS = [
  ["since", "until", (ms) => formatInstant(Number(ms))],
  ["firstCycle", "lastCycle", String],
];

const menuItem = (value, text) => el("option", { value }, text);

function filterMenu([key, everything, valuesOf]) {
  const groups = largestFirst(groupBy(allJobs.flatMap(valuesOf), (value) => value));
  const tellsNothingApart = groups.length === 1 && groups[0][1].length === allJobs.length;
  if (groups.length === 0 || tellsNothingApart) return null;
  const listed = groups.slice(0, MAX_MENU_ITEMS).map(([value]) => value);
  const unlisted = groups.length - listed.length;
  const onchange = (event) => update({ [key]: event.target.value || null });
  return el(
    "select",
    { name: key, "aria-label": `Filter by ${key}`, onchange },
    menuItem("", everything),
    listed.sort(compareText).map((value) => menuItem(value, value)),
    unlisted > 0 && el("option", { disabled: "" }, `${formatCount(unlisted)} more: use the search`),
  );
}

function searchBox() {
  let timer;
  return el("input", {
    type: "search",
    id: "search",
    placeholder: "Search id, name, host, tag…  ( / )",
    "aria-label": "Search jobs",
    oninput: ({ target }) => {
      clearTimeout(timer);
      timer = setTimeout(() => update({ search: target.value || null }), TYPING_PAUSE_MS);
    },
  });
}

export function buildFilters() {
  const matching = el("span", { id: "matching", role: "status" });
  fill(byId("filters"), searchBox(), MENUS.map(filterMenu), el("span", { id: "chips" }), matching);
}

function spanChip([from, to, format]) {
  if (state[from] === null || state[to] === null) return null;
  const text = `${format(state[from])} to ${format(state[to])} ×`;
  return button("button.chip", from, () => update({ [from]: null, [to]: null }), text);
}

function clearFilters() {
  byId("search").focus();
  update(NO_FILTERS);
}

export function showFilters(jobs, changed) {
  if (changed.includes("search")) byId("search").value = state.search ?? "";
  for (const menu of byId("filters").querySelectorAll("select")) {
    const value = state[menu.name] ?? "";
    if (![...menu.options].some((item) => item.value === value)) menu.add(menuItem(value, value));
    menu.value = value;
    menu.classList.toggle("active", value !== "");
  }
  const isFiltered = activeFilters().length > 0;
  const clear = isFiltered && button("link", "clear", clearFilters, "Clear filters");
  fill(byId("chips"), SPANS.map(spanChip), clear);
  const all = counted(allJobs.length, "job");
  fill(byId("matching"), isFiltered && `${formatCount(jobs.length)} of ${all}`);
}
