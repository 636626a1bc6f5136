// Grouping and order statistics. Percentiles are by nearest rank, as in `report --by`.

// A Map from each key to its items. Items whose key is null are left out.
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (key === null) continue;
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const largestFirst = (groups) => [...groups].sort((a, b) => b[1].length - a[1].length);

export function knownSorted(items, measure) {
  return Float64Array.from(items.map(measure).filter((value) => value !== null)).sort();
}

export function percentile(sorted, percent) {
  return sorted[Math.max(Math.ceil((percent * sorted.length) / 100), 1) - 1] ?? null;
}

export const medianOf = (items, measure) => percentile(knownSorted(items, measure), 50);

export const sumOf = (items, measure) => items.reduce((sum, item) => sum + measure(item), 0);

// Unknown values come last in either direction, and ties keep their order.
export function sortedBy(items, measure, isDescending, compare = (a, b) => a - b) {
  const groups = groupBy(items, measure);
  const values = [...groups.keys()].sort(isDescending ? (a, b) => compare(b, a) : compare);
  const unknown = items.filter((item) => measure(item) === null);
  return values.flatMap((value) => groups.get(value)).concat(unknown);
}
