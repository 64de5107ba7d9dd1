// Inputs, pagers and legends.

import { html } from "./dom.js";
import { chainColour, findRow, fit, isCalled, rows, tidied } from "./fit.js";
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
  const complaint = html("span", { class: "caution complaint", role: "status" });
  const suggest = ({ target }) => {
    const typed = tidied(target.value);
    const isLike = (row) => isCalled(row, (name) => name.includes(typed));
    const found = rows.filter(isLike).slice(0, MOST_SUGGESTIONS);
    complaint.textContent = "";
    list.replaceChildren(...found.map((row) => html("option", { value: row.name })));
  };
  const change = ({ target }) => {
    const row = findRow(target.value);
    if (!row) {
      complaint.textContent = target.value && `The report has no quantity ${target.value}.`;
      return;
    }
    target.value = "";
    onPick(row);
  };
  const names = { type: "search", list: id, placeholder, "aria-label": placeholder };
  return html(
    "span",
    {},
    html("input", { ...names, focus: suggest, input: suggest, change }),
    list,
    complaint,
  );
}

export function stepButton(direction, isPossible, click) {
  const [label, arrow] = direction < 0 ? ["Previous", "‹"] : ["Next", "›"];
  return html("button", { "aria-label": label, disabled: !isPossible, click }, arrow);
}

/** Its `show(items, size)` starts again at the first page, unless it is given a `start`. */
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
  const { length } = fit.chains;
  if (length > MOST_NAMED_CHAINS)
    return [[chainColour(0), `${count(length)} chains share colours`]];
  return fit.chains.map((chain, place) => [chainColour(place), `chain ${chain.id}`]);
}
