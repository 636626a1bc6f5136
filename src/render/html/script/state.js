// What the reader has chosen. It lives in the address after the #, so Back and bookmarks work.

import { compareText } from "./format.js";
import { allJobs, findingTitlesOf, hasFailed } from "./jobs.js";

const SEARCHED = ["job_id", "step", "name", "user", "host", "cluster", "workflow", "cycle", "tags"];
const searchTexts = [];

function searchTextOf(job) {
  searchTexts[job.index] ??= SEARCHED.map((column) => job[column] ?? "")
    .join("\n")
    .toLowerCase();
  return searchTexts[job.index];
}

export const ANY_FAILURE = "any failure";

// Each takes its chosen value and gives a test for jobs.
const FILTERS = {
  search: (text) => {
    const words = text.toLowerCase().split(/\s+/);
    return (job) => words.every((word) => searchTextOf(job).includes(word));
  },
  name: (name) => (job) => job.name === name,
  state: (name) => (name === ANY_FAILURE ? hasFailed : (job) => job.state === name),
  finding: (title) => (job) => findingTitlesOf(job).includes(title),
  user: (user) => (job) => job.user === user,
  workflow: (workflow) => (job) => job.workflow === workflow,
  since: (ms) => (job) => job.started !== null && job.started >= Number(ms),
  until: (ms) => (job) => job.started !== null && job.started <= Number(ms),
  firstCycle: (cycle) => (job) => job.cycle !== null && compareText(job.cycle, cycle) >= 0,
  lastCycle: (cycle) => (job) => job.cycle !== null && compareText(job.cycle, cycle) <= 0,
};

export const NO_FILTERS = Object.fromEntries(Object.keys(FILTERS).map((key) => [key, null]));

const KEYS = ["view", "measure", "scale", "across", "sort", "page", "boxSort", "boxes", "job"];

// Every value is text, or null for the default.
export const state = {};

let onChange;

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const keys = [...KEYS, ...Object.keys(FILTERS)];
  return Object.fromEntries(keys.map((key) => [key, given.get(key) || null]));
}

function adopt(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  onChange(changed);
  return changed;
}

export function watchState(listener) {
  onChange = listener;
  addEventListener("hashchange", () => adopt(readAddress()));
  adopt(readAddress());
}

export function update(changes) {
  const isRefiltered = Object.keys(changes).some((key) => key in FILTERS);
  const hadJob = state.job !== null;
  const changed = adopt(isRefiltered ? { page: null, ...changes } : changes);
  const isStep = changed.includes("view") || (!hadJob && state.job !== null);
  const chosen = new URLSearchParams(Object.entries(state).filter(([, value]) => value !== null));
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", `#${chosen}`);
  } catch {
    // A sandboxed preview has no history, and the page works without it.
  }
}

export const chooseJob = (job) => update({ job: String(job.index) });

// The address may hold anything, so a value that `table` lacks stands for its first key.
export const keyIn = (table, key) => (Object.hasOwn(table, key) ? key : Object.keys(table)[0]);

export const activeFilters = () => Object.keys(FILTERS).filter((key) => state[key] !== null);

export function filteredJobs() {
  return activeFilters().reduce((jobs, key) => jobs.filter(FILTERS[key](state[key])), allJobs);
}
