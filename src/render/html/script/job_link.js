// Names one run so that it can be found again: in a later report, and by `jobmon show`.

import { allJobs, report } from "./jobs.js";
import { sortedBy } from "./stats.js";

// Ids are used again. A later load may fill these in, but does not change them.
const TELLING_COLUMNS = ["attempt", "cluster", "workflow", "user"];

const textOf = (value) => (value === null ? null : String(value));
const keyOf = (column) => `job.${column}`;
const LINKED_COLUMNS = ["step", "host", ...TELLING_COLUMNS];

// Another source may move a run's start and end a little, but its middle stays between them.
const middleOf = (job) => (job.started === null ? null : job.started + Math.floor(job.wall_ms / 2));

export const NO_JOB = Object.fromEntries(
  ["job", "job.at", ...LINKED_COLUMNS.map(keyOf)].map((key) => [key, null]),
);

export const linkTo = (job) => ({
  job: job.job_id ?? "-",
  "job.at": textOf(middleOf(job)),
  ...Object.fromEntries(LINKED_COLUMNS.map((column) => [keyOf(column), textOf(job[column])])),
});

// An id alone stands for its latest whole run. Undefined if the report lacks the run.
export function linkedJob(link) {
  const at = link["job.at"] === null ? null : Number(link["job.at"]);
  const isSame = (job, column) => textOf(job[column]) === link[keyOf(column)];
  const mayBe = (job, column) =>
    job[column] === null || link[keyOf(column)] === null || isSame(job, column);
  const wasRunning = ({ started, wall_ms: wallMs }) =>
    at === null || (started !== null && started <= at && at <= started + wallMs);
  const runs = allJobs.filter(
    (job) =>
      (job.job_id ?? "-") === link.job &&
      isSame(job, "step") &&
      TELLING_COLUMNS.every((column) => mayBe(job, column)) &&
      wasRunning(job),
  );
  const linked = LINKED_COLUMNS.filter((column) => link[keyOf(column)] !== null);
  const differences = (job) =>
    linked.filter((column) => !isSame(job, column)).length + (at !== null && middleOf(job) !== at);
  return sortedBy(runs, differences, false)[0];
}

function shellWord(text) {
  return /^\w[\w./:@-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

// `show` takes the latest whole run of an id, so the options rule out the later ones. The database
// may have runs that a filter kept out of this report, and a job that did not succeed may be retried.
export function showCommand(job) {
  const others = allJobs.filter(
    (other) => other !== job && other.job_id === job.job_id && other.step === job.step,
  );
  const rivals = others.filter((other) => job.attempt === null || other.attempt === job.attempt);
  const isUnsure = report.filter !== "" || rivals.length > 0;
  const isOnlyTry = !isUnsure && !others.length && job.state === "succeeded" && job.attempt === 1;
  const options = {
    attempt: isOnlyTry ? null : job.attempt,
    step: job.step,
    cluster: isUnsure ? job.cluster : null,
    workflow: isUnsure ? job.workflow : null,
    host: rivals.some((other) => other.host !== job.host) ? job.host : null,
    until: isUnsure && job.started !== null ? new Date(job.started + 1).toJSON() : null,
  };
  const words = Object.entries(options).flatMap(([name, value]) =>
    value === null ? [] : [`--${name}`, shellWord(String(value))],
  );
  const id = shellWord(job.job_id);
  const rest = job.job_id.startsWith("-") ? [...words, "--", id] : [id, ...words];
  return `jobmon show ${rest.join(" ")}`;
}
