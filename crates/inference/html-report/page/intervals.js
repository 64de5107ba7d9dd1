// Many quantities side by side: an interval plot, or a small plot for each.

import { densityPlot, leftOut, rankPlot, tracePlot, whyUnplotted } from "./chain-plots.js";
import { choose, rowLink } from "./choice.js";
import { checkbox, controls, menu, pager, rowPicker } from "./controls.js";
import { figure, html, note, responsive } from "./dom.js";
import { FIGURES, fit, modelRows, rows, unpack, variables } from "./fit.js";
import { count, percent } from "./format.js";
import { intervalPlot } from "./interval-plot.js";
import { pooled, quantile } from "./statistics.js";

const OUTER = [Math.min(...fit.probabilities), Math.max(...fit.probabilities)];
const OUTER_FIGURES = OUTER.map((it) => FIGURES.quantiles + fit.probabilities.indexOf(it));

function intervalOf(row, found) {
  const sorted = row.draws && pooled(unpack(row.draws));
  const [mean, from, to] = [FIGURES.mean, ...OUTER_FIGURES].map(row.text);
  return {
    name: row.name,
    title: `${row.name}: ${mean} (${from} to ${to})`,
    outer: OUTER_FIGURES.map(row.figure),
    inner: sorted ? [0.25, 0.75].map((probability) => quantile(sorted, probability)) : [],
    centre: row.mean,
    click: fit.hasChains && (() => choose(row)),
    isFound: row === found,
  };
}

function intervalView(page, found) {
  const intervals = page.map((row) => intervalOf(row, found));
  const odd = page.filter((row) => !Number.isFinite(row.mean)).length;
  const reach = OUTER.map(percent).join(" to ");
  return [
    responsive((width) => intervalPlot(intervals, width, "Posterior intervals")),
    page.includes(found) && note(html("span", { class: "caution" }, intervalOf(found).title)),
    odd > 0 && note(`${count(odd)} of these have draws that are not finite, and so no mean.`),
    note(`Points are means. Thin lines run from ${reach}, and thick ones from 25% to 75%.`),
  ].filter(Boolean);
}

function multiples(drawPlot) {
  const draw = (row) => (width) => {
    const obstacle = whyUnplotted(row);
    return obstacle ? note(obstacle) : drawPlot(row, width, 125);
  };
  const small = (row) => figure(rowLink(row), leftOut(row), draw(row));
  return (page) => [html("div", { class: "figures multiples" }, page.map(small))];
}

const VIEWS = [
  { name: "intervals", size: 200, draw: intervalView },
  { name: "densities", size: 16, draw: multiples(densityPlot) },
  { name: "traces", size: 16, draw: multiples(tracePlot) },
  { name: "ranks", size: 16, draw: multiples(rankPlot) },
];

/** As [label, rows]: each container, and then the scalars together. */
function rowGroups() {
  const containers = [...variables].filter(([name, elements]) => elements[0].name !== name);
  const scalars = modelRows.filter((row) => row.name === row.variable);
  const others = rows.filter((row) => row.name === row.variable && !scalars.includes(row));
  const groups = [...containers, ["all scalars", scalars], ["log densities", others]].filter(
    ([, members]) => members[0],
  );
  return groups.map(([name, members]) => [`${name} (${count(members.length)})`, members]);
}

export function intervalExplorer() {
  const groups = rowGroups();
  if (groups.length === 0) return [];
  const state = { group: 0, view: 0, isSorted: false };
  const holder = html("div");
  const pages = pager((page) =>
    holder.replaceChildren(...VIEWS[state.view].draw(page, state.found)),
  );
  const update = (changes) => {
    const { group, view, isSorted, found } = Object.assign(state, changes);
    const [, members] = groups[group];
    const ordered = isSorted ? members.toSorted((a, b) => a.mean - b.mean) : members;
    const [place, { size }] = [Math.max(ordered.indexOf(found), 0), VIEWS[view]];
    pages.show(ordered, size, place - (place % size));
  };
  const labels = groups.map(([label]) => label);
  const variable = menu("Variable", labels, (group) => update({ group }));
  const find = (found) => {
    const group = groups.findIndex(([, members]) => members.includes(found));
    variable.querySelector("select").selectedIndex = group;
    update({ group, found });
  };
  update({});
  return [
    controls(
      variable,
      rowPicker("interval-names", "Find an element", find),
      menu(
        "Show",
        VIEWS.map(({ name }) => name),
        (view) => update({ view }),
      ),
      checkbox("Sort by mean", false, (isSorted) => update({ isSorted })),
      pages.element,
    ),
    holder,
  ];
}
