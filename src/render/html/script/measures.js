// The three measures that the views share, and which of a job's figures can stand beside others.

import { BYTE_AXIS, DURATION_AXIS } from "./axis.js";
import { formatBytes, formatDuration, GIB, HOUR_MS } from "./format.js";

export const CAVEATS = {
  shared: "Shared figures include the use of other processes in the same cgroup.",
  partial: "Partial figures may miss some of the job's steps.",
  sacct: "Memory from sacct can include page cache, so it is not comparable with jobmon's.",
  cylc: "Memory from Cylc's profiler can include page cache, so it is not comparable with jobmon's.",
  step: "A step is part of a job that has a row of its own, so totals leave it out.",
};

const stepCaveat = (job) => (job.is_covered ? "step" : null);
const scopeCaveat = (job) => (job.scope === "shared" || job.scope === "partial" ? job.scope : null);
const sourceCaveat = ({ memory_source: source }) =>
  source === "sacct" || source === "cylc" ? source : null;

export const MEASURES = {
  memory: {
    label: "Memory",
    title: "Peak memory",
    noun: "peak memory",
    axis: BYTE_AXIS,
    format: formatBytes,
    used: (job) => job.max_rss_bytes,
    limit: (job) => job.memory_limit_bytes,
    caveat: (job) => scopeCaveat(job) ?? sourceCaveat(job) ?? stepCaveat(job),
  },
  cpu: {
    label: "CPU time",
    title: "CPU time",
    noun: "CPU time",
    axis: DURATION_AXIS,
    format: formatDuration,
    used: (job) => job.cpu_time_ms,
    limit: () => null,
    caveat: (job) => scopeCaveat(job) ?? stepCaveat(job),
  },
  wall: {
    label: "Wall time",
    title: "Wall time",
    noun: "wall time",
    axis: DURATION_AXIS,
    format: formatDuration,
    used: (job) => job.wall_ms,
    limit: (job) => job.time_limit_ms,
    caveat: stepCaveat,
  },
};

// Figures with a caveat are drawn differently only where they stand beside another kind.
export const mixesKinds = (jobs, measure) => new Set(jobs.map(measure.caveat)).size > 1;

export const ratioOf = (part, whole) => (part !== null && whole > 0 ? part / whole : null);

export const cpusUsed = (job) => ratioOf(job.cpu_time_ms, job.wall_ms);
export const cpuEfficiency = (job) => ratioOf(cpusUsed(job), job.cpus);
export const memoryEfficiency = (job) => ratioOf(job.max_rss_bytes, job.memory_limit_bytes);

export const grantedCoreHours = (job) => (job.cpus * job.wall_ms) / HOUR_MS;

export function grantedGibHours(job) {
  const nodes = job.nodes_seen || job.nodes || 1;
  return ((job.memory_limit_bytes / GIB) * nodes * job.wall_ms) / HOUR_MS;
}

// jobmon works out the idle shares by the rules of `report --by`. Null does not count as waste.
const partOf = (share, whole) => (share === null ? null : share * whole);

export const unusedCoreHours = (job) => partOf(job.idle_cpu_share, grantedCoreHours(job));
export const unusedGibHours = (job) => partOf(job.idle_memory_share, grantedGibHours(job));
