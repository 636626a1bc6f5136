// Quantities as text, in the terminal's units. Unknown is null, and shows as a dash.

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export const orDash = (format) => (value) => (value === null ? "–" : format(value));
const twoDigits = (number) => String(number).padStart(2, "0");
const wholeNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

const tenths = new Intl.NumberFormat("en-US", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
});

export const formatText = orDash(String);
export const formatCount = orDash((count) => wholeNumbers.format(count));

export const formatAmount = orDash((amount) =>
  amount >= 10 ? formatCount(amount) : String(Number(amount.toPrecision(2))),
);

// With one decimal, so that a column of them lines up.
export const formatHours = orDash((hours) =>
  hours > 0 && hours < 0.05 ? "<0.1" : tenths.format(hours),
);

export const formatPercent = orDash((ratio) =>
  ratio > 0 && ratio < 0.005 ? "<1%" : `${formatCount(100 * ratio)}%`,
);

export const formatBytes = orDash((bytes) => {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  while (bytes / 1024 ** unit >= 1023.5 && unit < units.length - 1) unit++;
  const size = bytes / 1024 ** unit;
  return `${size.toFixed(unit > 0 && size < 9.95 ? 1 : 0)} ${units[unit]}`;
});

export const formatEnergy = orDash((joules) => {
  const units = ["Wh", "kWh", "MWh", "GWh"];
  let unit = 0;
  while (joules / 3600 / 1000 ** unit >= 999.5 && unit < units.length - 1) unit++;
  return `${Number((joules / 3600 / 1000 ** unit).toPrecision(3))} ${units[unit]}`;
});

export const formatDuration = orDash((ms) => {
  const seconds = Math.round(ms / SECOND_MS);
  const minutes = Math.round(seconds / 60);
  const hours = Math.round(minutes / 60);
  if (ms > 0 && ms < SECOND_MS) return `${Math.round(ms)}ms`;
  if (ms > 0 && ms < 9950) return `${(ms / SECOND_MS).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${twoDigits(seconds % 60)}s`;
  if (minutes < 1440) return `${Math.floor(minutes / 60)}h${twoDigits(minutes % 60)}m`;
  return `${formatCount(Math.floor(hours / 24))}d${twoDigits(hours % 24)}h`;
});

export const formatDay = orDash((ms) => {
  const date = new Date(ms);
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
});

export function formatClock(ms, withSeconds) {
  const date = new Date(ms);
  const parts = [date.getHours(), date.getMinutes(), date.getSeconds()];
  return parts
    .slice(0, withSeconds ? 3 : 2)
    .map(twoDigits)
    .join(":");
}

export const formatInstant = orDash((ms) => `${formatDay(ms)} ${formatClock(ms, false)}`);

export const counted = (count, noun) => `${formatAmount(count)} ${noun}${count === 1 ? "" : "s"}`;

// Numbers inside text count as numbers: 9 before 10.
export const compareText = new Intl.Collator("en", { numeric: true }).compare;
