// The summary table: sorted, filtered and paged.

import { notFinite } from "./chain-plots.js";
import { rowLink } from "./choice.js";
import { checkbox, controls, pager } from "./controls.js";
import { html, note } from "./dom.js";
import { essTone, FIGURES, fit, isCalled, mixesPoorly, rHatTone, rows, tidied } from "./fit.js";
import { count, percent } from "./format.js";
import { Plot } from "./plot.js";

const ROWS_IN_A_PAGE = 20;

function figureColumn(label, place, more) {
  return { label, value: (row) => row.figure(place), text: (row) => row.text(place), ...more };
}

/** A narrow page leaves out the minor ones, and keeps the pinned one in view. */
const COLUMNS = [
  { label: "name", value: (row) => row.index, text: (row) => rowLink(row) },
  figureColumn("mean", FIGURES.mean),
  figureColumn("mcse", FIGURES.mcse, {
    title: "Monte Carlo standard error of the mean",
    needsChains: true,
    isMinor: true,
  }),
  figureColumn("sd", FIGURES.sd, { title: "Posterior standard deviation" }),
  ...fit.probabilities.map((probability, place) =>
    figureColumn(percent(probability), FIGURES.quantiles + place, {
      title: "Posterior quantile",
      isMinor: probability === 0.5,
    }),
  ),
  ...[
    ["bulk", FIGURES.essBulk],
    ["tail", FIGURES.essTail],
  ].map(([part, place]) =>
    figureColumn(`${part} ESS`, place, {
      title: `Effective sample size in the ${part}; aim for ${fit.good.essPerChain} a chain or more`,
      isMinor: part === "tail",
      tone: essTone,
      needsChains: true,
    }),
  ),
  figureColumn("R-hat", FIGURES.rHat, {
    title: `Disagreement between chains; aim for ${fit.good.rHat} or less`,
    tone: rHatTone,
    isWorstHigh: true,
    isPinned: true,
    needsChains: true,
  }),
].filter((column) => fit.hasChains || !column.needsChains);

function layoutOf({ isMinor, isPinned }) {
  return { "data-minor": isMinor, "data-pinned": isPinned };
}

/** Spaces part the words, except between brackets. */
function filterWords(typed) {
  return (typed.toLowerCase().match(/(?:[^\s[]|\[[^\]]*)+/g) ?? []).map(tidied);
}

function sparkline(row) {
  const [x, y] = [1, 255].map((most) => ({ range: [0, most], isBare: true }));
  const margins = { left: 0, right: 0, top: 1, bottom: 1 };
  const plot = new Plot({ width: 70, height: 18, x, y, margins, label: "Histogram" });
  plot.bars([...row.histogram()], [0, 1], "accent");
  return plot.element;
}

function tableRow(row) {
  const cell = (column) =>
    html("td", { class: column.tone?.(column.value(row)), ...layoutOf(column) }, column.text(row));
  const last = notFinite(row)
    ? html("td", { class: "caution" }, notFinite(row))
    : html("td", {}, sparkline(row));
  return html("tr", {}, COLUMNS.map(cell), last);
}

/** Values that are missing come last either way. */
function sortedBy(column, direction) {
  const keys = rows.map((row) => direction * column.value(row));
  const order = (a, b) => Number.isNaN(a) - Number.isNaN(b) || (a > b) - (a < b);
  return rows.toSorted((a, b) => order(keys[a.index], keys[b.index]));
}

export function summaryTable() {
  const state = { sorted: rows, words: [], onlyPoor: false };
  const body = html("tbody");
  const nothing = html("tr", {}, html("td", { colspan: COLUMNS.length + 1 }, "Nothing matches."));
  const pages = pager((page) =>
    body.replaceChildren(...(page[0] ? page.map(tableRow) : [nothing])),
  );
  const update = (changes) => {
    const { sorted, words, onlyPoor } = Object.assign(state, changes);
    const isNamed = (row) =>
      isCalled(row, (name) => words.some((word) => name.toLowerCase().includes(word)));
    const isShown = (row) => (!words[0] || isNamed(row)) && (!onlyPoor || mixesPoorly(row));
    pages.show(sorted.filter(isShown), ROWS_IN_A_PAGE);
  };
  const headings = COLUMNS.map((column, place) => {
    const click = () => {
      const before = headings[place].ariaSort;
      const descends = before ? before === "ascending" : column.isWorstHigh;
      for (const heading of headings) heading.removeAttribute("aria-sort");
      headings[place].ariaSort = descends ? "descending" : "ascending";
      update({ sorted: sortedBy(column, descends ? -1 : 1) });
    };
    return html(
      "th",
      { title: column.title, ...layoutOf(column) },
      html("button", { class: "link", click }, column.label),
    );
  });
  const input = ({ target }) => update({ words: filterWords(target.value) });
  const placeholder = "Filter by name";
  const head = html("thead", {}, html("tr", {}, headings, html("td")));
  update({});
  return [
    controls(
      html("input", { type: "search", placeholder, "aria-label": placeholder, input }),
      fit.hasChains &&
        checkbox("Only poor R-hat or ESS", false, (onlyPoor) => update({ onlyPoor })),
      pages.element,
    ),
    html("div", { class: "scroller" }, html("table", {}, head, body)),
    rows.length < fit.rowCount &&
      note(`The report holds ${count(rows.length)} of the ${count(fit.rowCount)} quantities.`),
  ];
}
