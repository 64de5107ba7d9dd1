// The summary table: sorted, filtered and paged.

import { rowLink } from "./choice.js";
import { checkbox, controls, pager } from "./controls.js";
import { html, note } from "./dom.js";
import { essTone, fit, mixesPoorly, rHatTone, rows } from "./fit.js";
import { count, fixed, percent, rounded } from "./format.js";
import { Plot } from "./plot.js";

const ROWS_IN_A_PAGE = 20;

function estimateColumn(label, value, more) {
  const text = (number, row) => rounded(number, row.sd > 0 ? row.sd : number / 10);
  return { label, value, text, ...more };
}

/** A narrow page leaves out the minor ones. */
const COLUMNS = [
  { label: "name", value: (row) => row.index, text: (_, row) => rowLink(row) },
  estimateColumn("mean", (row) => row.mean),
  {
    label: "mcse",
    needsChains: true,
    isMinor: true,
    title: "Monte Carlo standard error of the mean",
    value: (row) => row.mcse,
    text: (error) => rounded(error, 10 * error),
  },
  estimateColumn("sd", (row) => row.sd, { title: "Posterior standard deviation" }),
  ...fit.probabilities.map((probability, place) =>
    estimateColumn(percent(probability), (row) => row.quantile(place), {
      title: "Posterior quantile",
      isMinor: probability === 0.5,
    }),
  ),
  ...[
    ["bulk", "essBulk"],
    ["tail", "essTail"],
  ].map(([part, key]) => ({
    label: `${part} ESS`,
    title: `Effective sample size in the ${part}; aim for ${fit.good.essPerChain} a chain or more`,
    value: (row) => row[key],
    text: count,
    isMinor: part === "tail",
    tone: essTone,
    needsChains: true,
  })),
  {
    label: "R-hat",
    title: `Disagreement between chains; aim for ${fit.good.rHat} or less`,
    value: (row) => row.rHat,
    text: (rHat) => fixed(rHat, 3),
    tone: rHatTone,
    isWorstHigh: true,
    needsChains: true,
  },
].filter((column) => fit.hasChains || !column.needsChains);

function sparkline(row) {
  const [x, y] = [1, 255].map((most) => ({ range: [0, most], isBare: true }));
  const margins = { left: 0, right: 0, top: 1, bottom: 1 };
  const plot = new Plot({ width: 70, height: 18, x, y, margins, label: "Histogram" });
  plot.bars([...row.histogram()], [0, 1], "accent");
  return plot.element;
}

function tableRow(row) {
  const cell = ({ value, text, tone, isMinor }) =>
    html("td", { class: tone?.(value(row)), "data-minor": isMinor }, text(value(row), row));
  return html("tr", {}, COLUMNS.map(cell), html("td", {}, sparkline(row)));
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
    const isNamed = (row) => words.some((word) => row.name.toLowerCase().includes(word));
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
      { title: column.title, "data-minor": column.isMinor },
      html("button", { class: "link", click }, column.label),
    );
  });
  const input = ({ target }) => update({ words: target.value.toLowerCase().trim().split(/\s+/) });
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
