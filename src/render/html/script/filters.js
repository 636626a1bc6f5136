// The bar of filters, which every view obeys.

import { button, byId, el, fill, keepingFocus } from "./dom.js";
import { compareText, counted, formatCount, formatDay, formatInstant } from "./format.js";
import {
  allJobs,
  FAMILY,
  findingLabelsOf,
  findingTitle,
  hasFailed,
  hasFamilies,
  starts,
} from "./jobs.js";
import { ANY_FAILURE, activeFilters, NO_FILTERS } from "./selection.js";
import { state, update } from "./state.js";
import { groupBy, largestFirst } from "./stats.js";

const MAX_MENU_ITEMS = 300;
const TYPING_PAUSE_MS = 120;

// For two/run1, that and two.
function workflowsOf({ workflow }) {
  const slash = workflow?.lastIndexOf("/");
  return slash > 0 ? [workflow.slice(0, slash), workflow] : workflow;
}

// A menu lists the values of the column of its name, unless it has `valuesOf`.
const MENUS = {
  [FAMILY]: { all: hasFamilies ? "All families" : "All names" },
  state: {
    all: "All states",
    valuesOf: (job) => (hasFailed(job) ? [ANY_FAILURE, job.state] : job.state),
  },
  finding: {
    all: "Findings",
    valuesOf: (job) => findingLabelsOf(job).map(({ kind }) => kind),
    textOf: findingTitle,
  },
  account: { all: "All accounts", fewestItems: 2 },
  user: { all: "All users" },
  workflow: { all: "All workflows", valuesOf: workflowsOf },
};

// A value such as "long" or "120" does not say what it is.
const moreMenu = (all, noun, fewestItems) => ({
  all,
  noun,
  fewestItems,
  textOf: (value) => `${noun} ${value}`,
});

// These wait behind a button, unless they are in use.
const MORE_MENUS = {
  ...(hasFamilies && { name: { all: "All names" } }),
  cluster: moreMenu("All clusters", "cluster", 2),
  partition: moreMenu("All partitions", "partition", 2),
  qos: moreMenu("Any QOS", "QOS", 2),
  array_id: moreMenu("Arrays", "array", 1),
  month: { all: "Any month", fewestItems: 2 },
  week: { all: "Any week", fewestItems: 2 },
};

const SPANS = [
  ["since", "until", (ms) => formatInstant(Number(ms))],
  ["firstCycle", "lastCycle", String],
];

// Each gives the moment at which a day begins or ends, in the reader's zone.
const DAY_FIELDS = {
  since: { label: "Started from", clock: "00:00" },
  until: { label: "to", clock: "23:59:59.999" },
};

const menuItem = (value, text) => el("option", { value }, text);

function filterMenu([key, menu]) {
  const { valuesOf, textOf = String, fewestItems = 1, noun = key } = menu;
  const values = valuesOf ? allJobs.flatMap(valuesOf) : allJobs.map((job) => job[key]);
  const groups = largestFirst(groupBy(values, (value) => value));
  const tellsNothingApart = groups.every(([, group]) => group.length === allJobs.length);
  if (groups.length < fewestItems || tellsNothingApart) return null;
  const listed = groups.slice(0, MAX_MENU_ITEMS).map(([value]) => [value, textOf(value)]);
  const unlisted = groups.length - listed.length;
  const onchange = (event) => update({ [key]: event.target.value || null });
  return el(
    "select",
    { name: key, "aria-label": `Filter by ${noun}`, onchange },
    menuItem("", menu.all),
    listed.sort((a, b) => compareText(a[1], b[1])).map((item) => menuItem(...item)),
    unlisted > 0 && el("option", { disabled: "" }, `${formatCount(unlisted)} more: use the search`),
  );
}

function dayField([key, { label, clock }]) {
  // A date that is half typed, or that would turn the span round, is not valid.
  const onchange = ({ target: { value, validity } }) => {
    const ms = Date.parse(`${value}T${clock}`);
    if (validity.valid) update({ [key]: Number.isNaN(ms) ? null : String(ms) });
  };
  return [
    label,
    el("input", { type: "date", name: key, "aria-label": `Started ${key}`, onchange }),
  ];
}

function showDayFields() {
  const [since, until] = byId("filters").querySelectorAll("[type=date]");
  if (!since) return;
  for (const field of [since, until]) {
    const day = state[field.name] === null ? "" : formatDay(Number(state[field.name]));
    if (field.value !== day) field.value = day;
  }
  Object.assign(since, { min: "1970-01-01", max: until.value || "9999-12-31" });
  Object.assign(until, { min: since.value || since.min, max: "9999-12-31" });
}

function searchBox() {
  let timer;
  return el("input", {
    type: "search",
    id: "search",
    placeholder: "Search id, name, tag…  ( / )",
    "aria-label": "Search jobs",
    oninput: ({ target }) => {
      clearTimeout(timer);
      timer = setTimeout(() => update({ search: target.value || null }), TYPING_PAUSE_MS);
    },
  });
}

function moreFilters() {
  const menus = Object.entries(MORE_MENUS).map(filterMenu).filter(Boolean);
  if (!menus.length) return null;
  const spansDays = starts.length > 0 && formatDay(starts[0]) !== formatDay(starts.at(-1));
  const days = spansDays && el("span.days", {}, Object.entries(DAY_FIELDS).map(dayField));
  const toggle = button("link", "more-filters", () =>
    show(toggle.matches("[aria-expanded=false]")),
  );
  const show = (isShown) => {
    toggle.setAttribute("aria-expanded", String(isShown));
    fill(toggle, isShown ? "Fewer filters" : "More filters");
  };
  show(false);
  return [toggle, el("span", { id: "more-filters" }, menus, days)];
}

export function buildFilters() {
  fill(
    byId("filters"),
    searchBox(),
    Object.entries(MENUS).map(filterMenu),
    moreFilters(),
    el("span", { id: "chips" }),
    el("span", { id: "matching", role: "status" }),
  );
}

const chip = (keys, text) =>
  button(
    "button.chip",
    keys[0],
    () => update(Object.fromEntries(keys.map((key) => [key, null]))),
    `${text} ×`,
  );

function spanChip([from, to, format]) {
  const words = [
    state[from] !== null && `from ${format(state[from])}`,
    state[to] !== null && `to ${format(state[to])}`,
  ].filter(Boolean);
  return words.length > 0 && chip([from, to], words.join(" "));
}

// A link or a click may set a filter that has no menu in this report. It must not act unseen.
function chipsWithoutMenu() {
  return Object.keys(NO_FILTERS)
    .filter((key) => state[key] !== null && key !== "search" && !SPANS.flat().includes(key))
    .filter((key) => !byId("filters").querySelector(`select[name=${key}]`))
    .map((key) => chip([key], `${key}: ${state[key]}`));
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
  showDayFields();
  const isFiltered = activeFilters(state).length > 0;
  const clear = isFiltered && button("link", "clear", clearFilters, "Clear filters");
  const chips = byId("chips");
  keepingFocus(chips, () => fill(chips, chipsWithoutMenu(), SPANS.map(spanChip), clear));
  const all = counted(allJobs.length, "job");
  fill(byId("matching"), isFiltered && `${formatCount(jobs.length)} of ${all}`);
}
