// Cuts a long table into pages.

import { button, el } from "./dom.js";
import { formatCount } from "./format.js";
import { state, update } from "./state.js";

const PAGE_ROWS = 50;

// The rows of the chosen page, and a function that makes the buttons to turn it.
export function pagerOf(rows) {
  const lastPage = Math.max(Math.ceil(rows.length / PAGE_ROWS) - 1, 0);
  const page = Math.min(Math.max(Number.parseInt(state.page, 10) || 0, 0), lastPage);
  const first = page * PAGE_ROWS;
  const shown = rows.slice(first, first + PAGE_ROWS);
  const [from, to, count] = [first + 1, first + shown.length, rows.length].map(formatCount);
  const turn = (label, next, isPossible) => {
    const control = button("button", label, () => update({ page: String(next) }), label);
    control.disabled = !isPossible;
    return control;
  };
  const pager = () =>
    el(
      "div.pager",
      {},
      el("span.muted", {}, `${from}–${to} of ${count}`),
      turn("Previous", page - 1, page > 0),
      turn("Next", page + 1, page < lastPage),
    );
  return { shown, pager };
}
