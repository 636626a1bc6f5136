// Shortens a job's long name, and keeps each place where it parts from another in the report.

import { nameLabel } from "./dom.js";
import { allJobs } from "./jobs.js";

const WHOLE_LETTERS = 48;
const HEAD_LETTERS = 18;
const TAIL_LETTERS = 10;
const LETTERS_AROUND_FORK = 6;

let longNames;

// In sorted names, those that begin as this one does lie in a range that narrows with each letter.
function forksOf(name) {
  longNames ??= [...new Set(allJobs.flatMap((job) => [job.name, job.family]))]
    .filter((other) => other.length > WHOLE_LETTERS)
    .sort();
  const forks = [];
  let [low, high] = [0, longNames.length - 1];
  for (let at = 0; at < name.length && low < high; at++) {
    const before = high - low;
    while (longNames[low][at] !== name[at]) low++;
    while (longNames[high][at] !== name[at]) high--;
    if (high - low < before) forks.push(at);
  }
  return forks;
}

// `name` is that of a job or a family in the report.
export function shortName(name) {
  if (name.length <= WHOLE_LETTERS) return name;
  const forks = forksOf(name);
  const isKept = (at) =>
    at < HEAD_LETTERS ||
    at >= name.length - TAIL_LETTERS ||
    forks.some((fork) => Math.abs(at - fork) <= LETTERS_AROUND_FORK);
  // No name holds a line break, so that can stand for what is left out.
  const marked = name.replace(/./gsu, (letter, at) => (isKept(at) ? letter : "\n"));
  return marked.replace(/\n+/g, "…");
}

export const jobNameLabel = (name) => nameLabel(shortName(name));
