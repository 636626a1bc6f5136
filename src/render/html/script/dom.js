// Builds elements. Text only ever becomes a text node, so users' text cannot turn into markup.

import { formatCount } from "./format.js";

export const byId = (id) => document.getElementById(id);

// el("td.number.muted", { title, onclick, style: { width } }, ...children).
// Attributes and children that are null or false are left out.
export function el(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === null || value === undefined || value === false) continue;
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

// `key` lets the focus find the same control again after a redraw.
export function button(classes, key, onclick, ...children) {
  return el(`button.${classes}`, { type: "button", "data-key": key, onclick }, children);
}

// One of several; `choices` maps each value to its label.
export function segmented(label, choices, chosen, choose) {
  const buttons = Object.entries(choices).map(([value, text]) => {
    const choice = button("choice", `${label}:${value}`, () => choose(value), text);
    choice.setAttribute("aria-pressed", String(value === chosen));
    return choice;
  });
  return el("div.segmented", { role: "group", "aria-label": label }, buttons);
}

export const cssShare = (ratio) => `${(100 * Math.min(Math.max(ratio, 0), 1)).toFixed(2)}%`;

export function meter(ratio, tone) {
  return el("span.meter", { "data-tone": tone }, el("span", { style: { width: cssShare(ratio) } }));
}

export const nameLabel = (name) => el("span.name", {}, name);

export const killsBadge = (count) =>
  count > 0 && el("span.kills", {}, `${formatCount(count)} killed`);

export function stateBadge(name) {
  return el("span.state", { "data-state": name }, name ?? "unknown");
}

export function captions(...sentences) {
  return el("p.caption", {}, sentences.flat().filter(Boolean).join(" "));
}

// Makes a list one stop for Tab, with the arrow keys moving inside it and Enter choosing.
export function walkable(rows) {
  rows.forEach((row, index) => {
    row.tabIndex = index === 0 ? 0 : -1;
    row.addEventListener("keydown", (event) => {
      const places = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: rows.length - 1 };
      const next = rows[places[event.key]];
      if (event.key !== "Enter" && !next) return;
      event.preventDefault();
      if (next) {
        for (const other of rows) other.tabIndex = other === next ? 0 : -1;
        next.focus();
      } else {
        row.click();
      }
    });
  });
  return rows;
}

export function keepingFocus(container, redraw) {
  const key = container.contains(document.activeElement) && document.activeElement.dataset.key;
  redraw();
  if (!key) return;
  const controls = [...container.querySelectorAll("[data-key]")];
  const same = controls.find((control) => control.dataset.key === key && !control.disabled);
  (same ?? controls[0])?.focus({ preventScroll: true });
}
