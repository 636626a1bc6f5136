// What the reader has chosen. It lives in the address after the #, so Back and bookmarks work.

import { compareText } from "./format.js";
import { linkTo, NO_JOB } from "./job_link.js";
import { FILTER_KEYS } from "./selection.js";

const VIEW_KEYS = "view measure scale across sort page boxSort boxes by groupSort".split(" ");
const KEYS = [...VIEW_KEYS, ...FILTER_KEYS, ...Object.keys(NO_JOB)];

// Every value is text, or null for the default.
export const state = {};

let onChange;
let isTyping = false;

const isInstant = (text) => /^-?\d{1,15}$/.test(text);

// An address may have been cut or edited. What is no time is dropped, and a span runs forwards.
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const chosen = Object.fromEntries(KEYS.map((key) => [key, given.get(key) || null]));
  for (const key of ["since", "until", "job.at"]) {
    if (!isInstant(chosen[key])) chosen[key] = null;
  }
  const putInOrder = (from, to, compare) => {
    if (chosen[from] === null || chosen[to] === null) return;
    [chosen[from], chosen[to]] = [chosen[from], chosen[to]].sort(compare);
  };
  putInOrder("since", "until", (a, b) => a - b);
  putInOrder("firstCycle", "lastCycle", compareText);
  return chosen;
}

const changedBy = (changes) => Object.keys(changes).filter((key) => state[key] !== changes[key]);

function adopt(changes) {
  const changed = changedBy(changes);
  Object.assign(state, changes);
  onChange(changed);
}

export function watchState(listener) {
  onChange = listener;
  addEventListener("hashchange", () => {
    isTyping = false;
    adopt(readAddress());
  });
  adopt(readAddress());
}

// Each change is a step that Back undoes. The letters of one search are one step.
export function update(changes) {
  if (!changedBy(changes).length) return;
  const keys = Object.keys(changes);
  const wasTyping = isTyping;
  isTyping = String(keys) === "search" && changes.search !== null;
  const isRefiltered = keys.some((key) => FILTER_KEYS.includes(key));
  const next = { ...state, ...(isRefiltered && { page: null }), ...changes };
  const address = new URLSearchParams(Object.entries(next).filter(([, value]) => value !== null));
  try {
    history[wasTyping && isTyping ? "replaceState" : "pushState"](null, "", `#${address}`);
  } catch {
    // A sandboxed preview has no history, and the page works without it.
  }
  adopt(next);
}

export const chooseJob = (job) => update(linkTo(job));

// The address may hold anything, so a value that `table` lacks stands for its first key.
export const keyIn = (table, key) => (Object.hasOwn(table, key) ? key : Object.keys(table)[0]);
