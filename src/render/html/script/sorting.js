// What the tables share: their order, and the headers and the menu that choose it.

import { button, el } from "./dom.js";
import { compareText } from "./format.js";
import { keyIn, state, update } from "./state.js";
import { sortedBy } from "./stats.js";

// The state's `stateKey` holds a column's key, after a minus sign for descending order.
export function sortOrder(columns, stateKey, byDefault) {
  const chosen = state[stateKey] ?? byDefault;
  return {
    columns,
    key: keyIn(columns, chosen.replace(/^-/, "")),
    isDescending: chosen.startsWith("-"),
    choose: (sort) => update({ [stateKey]: sort, page: null }),
  };
}

export function sortedRows(rows, { columns, key, isDescending }) {
  const { value, isText } = columns[key];
  return sortedBy(rows, value, isDescending, isText ? compareText : undefined);
}

// Minor columns make way in a narrow window, unless the table is sorted by them.
function columnAttributes(key, order) {
  const { isText, isMinor } = order.columns[key];
  const classes = [isText ? "text" : "number"];
  if (isMinor) classes.push(key === order.key ? "extra" : "minor");
  return { class: classes.join(" "), "data-column": key };
}

export const cellsOf = (row, order) =>
  Object.entries(order.columns).map(([key, { cell }]) =>
    el("td", columnAttributes(key, order), cell(row)),
  );

export function sortableHeaders(order) {
  return Object.entries(order.columns).map(([key, { label, help, isText }]) => {
    const isSorted = order.key === key;
    const willDescend = isSorted ? !order.isDescending : !isText;
    const direction = isSorted && (order.isDescending ? "descending" : "ascending");
    return el(
      "th",
      { ...columnAttributes(key, order), scope: "col", title: help, "aria-sort": direction },
      button("sort", `sort:${key}`, () => order.choose(willDescend ? `-${key}` : key), label),
    );
  });
}

// A narrow window has no room for every header, so there this offers every order.
export function sortMenu(order) {
  const items = Object.entries(order.columns).map(([key, { label, isText, ends }]) => {
    const [down, up] = ends ?? (isText ? ["Z to A", "A to Z"] : ["highest first", "lowest first"]);
    const both = [
      el("option", { value: `-${key}` }, `${label}, ${down}`),
      el("option", { value: key }, `${label}, ${up}`),
    ];
    return isText ? both.reverse() : both;
  });
  const onchange = ({ target }) => order.choose(target.value);
  const menu = el("select", { name: "sort", "data-key": "sort", onchange }, items);
  menu.value = (order.isDescending ? "-" : "") + order.key;
  return el("label.sort-menu", {}, "Sort by", menu);
}
