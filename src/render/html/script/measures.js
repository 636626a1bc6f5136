// The three measures that the views share, and which of a job's figures can stand beside others.

import { BYTE_AXIS, DURATION_AXIS } from "./axis.js";
import { formatBytes, formatDuration, HOUR_MS } from "./format.js";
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
const scopeCaveat = (job) => (job.scope === "shared" || job.scope === "partial" ? job.scope : null);
const sourceCaveat = ({ memory_basis: basis }) => (basis in report.counts_cache ? basis : null);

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

// jobmon works out what was reserved and left idle as for `report --by`. Null is no waste.
export const grantedCoreHours = (job) => (job.reserved_cpus * job.wall_ms) / HOUR_MS;
export const grantedGibHours = (job) => (job.reserved_gib * job.wall_ms) / HOUR_MS;

const partOf = (share, whole) => (share === null ? null : share * whole);

export const unusedCoreHours = (job) => partOf(job.idle_cpu_share, grantedCoreHours(job));
export const unusedGibHours = (job) => partOf(job.idle_memory_share, grantedGibHours(job));

export const hasGpus = (job) => job.gpus > 0;
export const gpusUsed = (job) => ratioOf(job.gpu_busy_ms, job.wall_ms);
export const gpuEfficiency = (job) => ratioOf(gpusUsed(job), job.gpus);
export const grantedGpuHours = (job) => (job.gpus * job.wall_ms) / HOUR_MS;
export const unusedGpuHours = (job) => partOf(job.idle_gpu_share, grantedGpuHours(job));

// Only the views of jobs that have GPUs use these.
export const GPU_MEASURES = {
  time: {
    title: "GPU time",
    format: formatDuration,
    used: (job) => job.gpu_busy_ms,
    caveat: stepCaveat,
  },
  memory: {
    title: "Peak GPU memory",
    format: formatBytes,
    used: (job) => job.max_gpu_memory_bytes,
    limit: (job) => job.gpu_memory_limit_bytes,
  },
};
