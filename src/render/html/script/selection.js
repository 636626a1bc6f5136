// The filters, and which jobs pass them. Where the command line has one, it has the same name.

import { compareText } from "./format.js";
import { allJobs, findingLabelsOf, hasFailed } from "./jobs.js";

export const ANY_FAILURE = "any failure";

const SEARCHED = `job_id step name family user account partition qos host cluster workflow cycle
  tags`.split(/\s+/);

const findingTexts = new Map();

function outcomeTextOf(job) {
  if (!findingTexts.has(job.findings)) {
    const words = findingLabelsOf(job).flatMap(({ kind, title }) => [kind, title]);
    findingTexts.set(job.findings, words.join("\n").toLowerCase());
  }
  return `${job.state ?? ""}\n${findingTexts.get(job.findings)}`;
}

const searchTexts = [];

function searchTextOf(job) {
  searchTexts[job.index] ??=
    `${SEARCHED.map((column) => job[column]).join("\n")}\n${outcomeTextOf(job)}`.toLowerCase();
  return searchTexts[job.index];
}

const wordsOf = (text) => text.toLowerCase().split(/\s+/);

function searchFor(text) {
  const words = wordsOf(text);
  return (job) => words.every((word) => searchTextOf(job).includes(word));
}

const inState = (name) => (name === ANY_FAILURE ? hasFailed : (job) => job.state === name);

const withFinding = (kind) => (job) =>
  findingLabelsOf(job).some((label) => label.kind === kind || label.title === kind);

// A workflow includes its runs, such as NAME/run1.
const inWorkflow = (name) => (job) =>
  job.workflow !== null && `${job.workflow}/`.startsWith(`${name}/`);

// `test` takes the chosen value and gives a test for jobs. Without one, the job's column of that
// name must equal the value. Filters with `isContext` say whose jobs they are and where they ran.
const FILTERS = {
  workflow: { isContext: true, test: inWorkflow },
  user: { isContext: true },
  account: { isContext: true },
  partition: { isContext: true },
  qos: { isContext: true },
  cluster: { isContext: true },
  name: {},
  family: {},
  array_id: {},
  month: {},
  week: {},
  state: { test: inState },
  finding: { test: withFinding },
  since: { test: (ms) => (job) => job.started !== null && job.started >= Number(ms) },
  until: { test: (ms) => (job) => job.started !== null && job.started <= Number(ms) },
  firstCycle: { test: (at) => (job) => job.cycle !== null && compareText(job.cycle, at) >= 0 },
  lastCycle: { test: (at) => (job) => job.cycle !== null && compareText(job.cycle, at) <= 0 },
  search: { test: searchFor },
};

export const FILTER_KEYS = Object.keys(FILTERS);

const cleared = (keys) => Object.fromEntries(keys.map((key) => [key, null]));

export const NO_FILTERS = cleared(FILTER_KEYS);
export const ONLY_CONTEXT = cleared(FILTER_KEYS.filter((key) => !FILTERS[key].isContext));

export const activeFilters = (chosen) => FILTER_KEYS.filter((key) => chosen[key] !== null);

export function filteredJobs(chosen) {
  const testOf = (key) => FILTERS[key].test?.(chosen[key]) ?? ((job) => job[key] === chosen[key]);
  return activeFilters(chosen).reduce((jobs, key) => jobs.filter(testOf(key)), allJobs);
}

let outcomeTexts;

// What the filters would leave if none asked how a job went. A share of failures is of these.
export function jobsOfAnyOutcome(chosen) {
  const isOutcome = (word) => {
    outcomeTexts ??= [...new Set(allJobs.map(outcomeTextOf))].join("\n");
    return outcomeTexts.includes(word);
  };
  const words = chosen.search === null ? [] : wordsOf(chosen.search);
  const search = words.filter((word) => !isOutcome(word)).join(" ") || null;
  return filteredJobs({ ...chosen, state: null, finding: null, search });
}
