// Who used what: a row for each account, with its users under it.

import { captions, el, fill, nameLabel, segmented, walkable } from "./dom.js";
import { formatCount, formatHours, formatPercent } from "./format.js";
import { allJobs, hasFailed } from "./jobs.js";
import { RESOURCES, ratioOf } from "./measures.js";
import { pagerOf } from "./pager.js";
import { cellsOf, sortableHeaders, sortedRows, sortMenu, sortOrder } from "./sorting.js";
import { keyIn, state, update } from "./state.js";
import { groupBy, sumOf } from "./stats.js";
import { barKeys, stackedBar, totalsCaption } from "./totals.js";

const hasSeveral = (column) => {
  const first = allJobs.find((job) => job[column] !== null);
  return allJobs.some((job) => job[column] !== null && job[column] !== first[column]);
};

const hasAccounts = allJobs.some((job) => job.account !== null);

export const hasOwners = hasSeveral("account") || hasSeveral("user");
export const OWNERS_LABEL = hasAccounts ? "Accounts" : "Users";

const GROUPINGS = {
  ...(hasAccounts && { "account,user": "Account and user", account: "Account" }),
  user: "User",
};

const knownSum = (jobs, of) => (jobs.some((job) => of(job) !== null) ? sumOf(jobs, of) : null);

// `measured` is the part of `reserved` whose use is known.
const hoursOf = (jobs, { reserved, unused }) => ({
  reserved: knownSum(jobs, reserved),
  unused: knownSum(jobs, unused),
  measured: sumOf(jobs, (job) => (unused(job) === null ? 0 : reserved(job))),
});

// A group's `filters` choose its jobs. Those with no value have a row, but no filter finds them.
function groupsOf(jobs, [column, ...inner], filters) {
  return [...groupBy(jobs, (job) => job[column] ?? "")].map(([value, members]) => {
    const own = filters && value ? { ...filters, [column]: value } : null;
    const hours = Object.entries(RESOURCES).map(([key, one]) => [key, hoursOf(members, one)]);
    return {
      label: value || `(no ${column})`,
      filters: own,
      runs: members.length,
      failures: sumOf(members, hasFailed),
      ...Object.fromEntries(hours),
      inner: inner.length ? groupsOf(members, inner, own) : [],
    };
  });
}

function resourceColumns(key, groups) {
  const { unit, unusedLabel } = RESOURCES[key];
  const most = groups.reduce((high, group) => Math.max(high, group[key].reserved), 0);
  if (key !== "cpu" && most === 0) return {};
  const bar = ({ reserved, unused, measured }) =>
    reserved !== null &&
    stackedBar([
      ["waste", unused / most],
      ["used", (measured - unused) / most],
      ["unknown", (reserved - measured) / most],
    ]);
  const share = ({ unused, measured }) =>
    el("span.muted.share", {}, unused !== null && formatPercent(ratioOf(unused, measured)));
  return {
    [key]: {
      label: unit[0].toUpperCase() + unit.slice(1),
      help: "What was asked for, times the hours that it was held",
      isMinor: key !== "cpu",
      value: (group) => group[key].reserved,
      cell: (group) =>
        el("div.sized", {}, el("span", {}, formatHours(group[key].reserved)), bar(group[key])),
    },
    [`unused_${key}`]: {
      label: unusedLabel,
      help: `The ${unit} that went unused, and their share`,
      isMinor: key !== "cpu",
      value: (group) => group[key].unused,
      cell: (group) => [el("span", {}, formatHours(group[key].unused)), share(group[key])],
    },
  };
}

function groupColumns(label, groups) {
  const count = (title, value) => ({
    label: title,
    isMinor: true,
    value,
    cell: (group) => formatCount(value(group)),
  });
  const name = { label, isText: true, value: (group) => group.label };
  return Object.assign(
    {
      name: { ...name, cell: (group) => nameLabel(group.label) },
      runs: count("Jobs", (group) => group.runs),
      failures: count("Failed", (group) => group.failures),
    },
    ...Object.keys(RESOURCES).map((key) => resourceColumns(key, groups)),
  );
}

function groupRow({ group, kind }, order) {
  const { filters } = group;
  const onclick = filters && (() => update({ view: "overview", ...filters }));
  const attributes = { class: filters ? kind : `${kind} inert`, onclick };
  return el("tr", attributes, cellsOf(group, order));
}

export function showAccounts(container, jobs) {
  const by = keyIn(GROUPINGS, state.by);
  const whole = jobs.filter((job) => !job.is_covered);
  const groups = groupsOf(whole, by.split(","), {});
  const order = sortOrder(groupColumns(GROUPINGS[by], groups), "groupSort", "-cpu");
  const rows = sortedRows(groups, order).flatMap((group) => [
    { group, kind: group.inner.length ? "outer" : "single" },
    ...sortedRows(group.inner, order).map((one) => ({ group: one, kind: "inner", outer: group })),
  ]);
  const { shown, pager } = pagerOf(rows);
  // A page that begins among an account's users says whose they are.
  if (shown[0]?.outer) shown.unshift({ group: shown[0].outer, kind: "outer" });
  const hasUnknown = groups.some((group) =>
    Object.keys(RESOURCES).some((key) => group[key].reserved > group[key].measured),
  );
  const choose = (key) => update({ by: key, page: null });
  fill(
    container,
    el(
      "section.card",
      {},
      el(
        "div.toolbar",
        {},
        el("h2", {}, `Use by ${GROUPINGS[by].toLowerCase()}`),
        hasAccounts && segmented("Group by", GROUPINGS, by, choose),
        sortMenu(order),
      ),
      el(
        "div.scroller",
        {},
        el(
          "table",
          { id: "groups" },
          el("thead", {}, el("tr", {}, sortableHeaders(order))),
          el("tbody", {}, walkable(shown.map((row) => groupRow(row, order)))),
        ),
      ),
      shown.length < rows.length && pager(),
      el("div.legend", {}, barKeys(hasUnknown)),
      captions(
        "Hours are what was asked for, times how long it was held. A dash is unknown, not zero.",
        "Click a row to see what failed or was wasted in it.",
        totalsCaption(jobs, whole),
      ),
    ),
  );
}
