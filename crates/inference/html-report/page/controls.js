// Inputs, pagers and legends.

import { html } from "./dom.js";
import { chainColour, findRow, fit, rows } from "./fit.js";
import { count } from "./format.js";

const MOST_SUGGESTIONS = 50;
const MOST_NAMED_CHAINS = 8;

export function controls(...children) {
  return html("div", { class: "controls" }, ...children);
}

export function checkbox(label, isChecked, onChange) {
  const change = (event) => onChange(event.target.checked);
  return html("label", {}, html("input", { type: "checkbox", checked: isChecked, change }), label);
}

export function menu(label, options, onChange) {
  const items = options.map((option) => html("option", {}, option));
  const change = (event) => onChange(event.target.selectedIndex);
  return html("label", {}, label, html("select", { change }, items));
}

/** A box for the name of a quantity, with suggestions. `id` is its own in the page. */
export function rowPicker(id, placeholder, onPick) {
  const list = html("datalist", { id });
  const suggest = ({ target }) => {
    const found = rows.filter((row) => row.name.includes(target.value)).slice(0, MOST_SUGGESTIONS);
    list.replaceChildren(...found.map((row) => html("option", { value: row.name })));
  };
  const change = ({ target }) => {
    const row = findRow(target.value.replaceAll(" ", ""));
    if (!row) return;
    target.value = "";
    onPick(row);
  };
  const names = { type: "search", list: id, placeholder, "aria-label": placeholder };
  return html(
    "span",
    {},
    html("input", { ...names, focus: suggest, input: suggest, change }),
    list,
  );
}

export function stepButton(direction, isPossible, click) {
  const [label, arrow] = direction < 0 ? ["Previous", "‹"] : ["Next", "›"];
  return html("button", { "aria-label": label, disabled: !isPossible, click }, arrow);
}

/** Its `show(items, size)` starts again at the first page. */
export function pager(drawPage) {
  const element = html("span", { class: "pager" });
  const show = (items, size, start = 0) => {
    const end = Math.min(start + size, items.length);
    const parts = [
      `${count(start + 1)}–${count(end)} of ${count(items.length)}`,
      stepButton(-1, start > 0, () => turn(-1)),
      stepButton(1, end < items.length, () => turn(1)),
    ];
    const turn = (direction) => {
      show(items, size, start + direction * size);
      element.children[direction < 0 ? 0 : 1].focus();
    };
    element.replaceChildren(...(items.length > size ? parts : []));
    drawPage(items.slice(start, end));
  };
  return { element, show };
}

/** From [colour, label] pairs. */
export function legend(entries) {
  const entry = ([colour, label]) => html("span", {}, html("i", { class: colour }, "●"), label);
  return html("span", { class: "legend" }, entries.map(entry));
}

export function chainEntries() {
  const named = fit.chains.length > MOST_NAMED_CHAINS ? [] : fit.chains;
  return named.map((chain, place) => [chainColour(place), `chain ${chain.id}`]);
}
