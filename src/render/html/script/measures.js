// The measures and resources that the views share. jobmon has worked out their figures and caveats.

import { BYTE_AXIS, DURATION_AXIS } from "./axis.js";
import { formatBytes, formatDuration } from "./format.js";
import { report } from "./jobs.js";

export const CAVEATS = {
  shared: "Shared figures include the use of other processes in the same cgroup.",
  partial: "Partial figures cover only a piece of the job.",
  ...Object.fromEntries(
    Object.entries(report.counts_cache).map(([basis, countsCache]) => [
      basis,
      `Memory from ${basis} ${countsCache ? "can include page cache" : "is counted another way"}, so it is not comparable with jobmon's.`,
    ]),
  ),
  step: "A step is part of a job that has a row of its own, so totals leave it out.",
};

const stepCaveat = (job) => (job.is_covered ? "step" : null);

// `share` is its use over its grant. `killedIn` is the state of a job that reached its limit.
export const MEASURES = {
  memory: {
    label: "Memory",
    title: "Peak memory",
    noun: "peak memory",
    axis: BYTE_AXIS,
    format: formatBytes,
    used: (job) => job.max_rss_bytes,
    limit: (job) => job.memory_limit_bytes,
    share: (job) => job.memory_efficiency,
    killedIn: "oom",
    caveat: (job) => job.memory_caveat,
  },
  cpu: {
    label: "CPU time",
    title: "CPU time",
    noun: "CPU time",
    axis: DURATION_AXIS,
    format: formatDuration,
    used: (job) => job.cpu_time_ms,
    limit: () => null,
    share: (job) => job.cpu_efficiency,
    caveat: (job) => job.cpu_caveat,
  },
  wall: {
    label: "Wall time",
    title: "Wall time",
    noun: "wall time",
    axis: DURATION_AXIS,
    format: formatDuration,
    used: (job) => job.wall_ms,
    limit: (job) => job.time_limit_ms,
    share: (job) => job.time_efficiency,
    killedIn: "timeout",
    caveat: stepCaveat,
  },
};

// Figures with a caveat are drawn differently only where they stand beside another kind.
export const mixesKinds = (jobs, measure) => new Set(jobs.map(measure.caveat)).size > 1;

export const ratioOf = (part, whole) => (part !== null && whole > 0 ? part / whole : null);

export const cpusUsed = (job) => ratioOf(job.cpu_time_ms, job.wall_ms);
export const gpusUsed = (job) => ratioOf(job.gpu_busy_ms, job.wall_ms);
export const hasGpus = (job) => job.gpus > 0;

export const wasKilledFor = (job, measure) => job.state === measure.killedIn;

// A job's terms in the totals of `report --by`. Null adds nothing.
export const RESOURCES = {
  cpu: {
    unit: "core-hours",
    unusedLabel: "Idle core-h",
    reserved: (job) => job.core_hours,
    unused: (job) => job.unused_core_hours,
  },
  memory: {
    unit: "GiB-hours",
    unusedLabel: "Unused GiB-h",
    reserved: (job) => job.gib_hours,
    unused: (job) => job.unused_gib_hours,
  },
  gpu: {
    unit: "GPU-hours",
    unusedLabel: "Idle GPU-h",
    reserved: (job) => job.gpu_hours,
    unused: (job) => job.unused_gpu_hours,
  },
};

// Only the views of jobs that have GPUs use these.
export const GPU_MEASURES = {
  time: {
    title: "GPU time",
    format: formatDuration,
    used: (job) => job.gpu_busy_ms,
    share: (job) => job.gpu_efficiency,
    caveat: stepCaveat,
  },
  memory: {
    title: "Peak GPU memory",
    format: formatBytes,
    used: (job) => job.max_gpu_memory_bytes,
    limit: (job) => job.gpu_memory_limit_bytes,
    share: (job) => ratioOf(job.max_gpu_memory_bytes, job.gpu_memory_limit_bytes),
  },
};
