// Many quantities side by side: an interval plot, or a small plot for each.

import { densityPlot, rankPlot, tracePlot, whyUnplotted } from "./chain-plots.js";
import { choose, rowLink } from "./choice.js";
import { checkbox, controls, menu, pager } from "./controls.js";
import { figure, html, note, responsive } from "./dom.js";
import { fit, modelRows, unpack, variables } from "./fit.js";
import { count, percent, rounded, shortened } from "./format.js";
import { Plot, padded } from "./plot.js";
import { extent, pooled, quantile } from "./statistics.js";

const MOST_NAMED_INTERVALS = 40;
const LONGEST_NAME = 24;
const OUTER = [Math.min(...fit.probabilities), Math.max(...fit.probabilities)];

function intervalOf(row) {
  const outer = OUTER.map((probability) => row.quantile(fit.probabilities.indexOf(probability)));
  const sorted = row.draws && pooled(unpack(row.draws));
  const inner = sorted ? [0.25, 0.75].map((probability) => quantile(sorted, probability)) : [];
  const [mean, from, to] = [row.mean, ...outer].map((value) => rounded(value, row.sd));
  return { row, outer, inner, title: `${row.name}: ${mean} (${from} to ${to})` };
}

/** A few run across with their names. Many stand upright, which also shows a series' shape. */
function intervalPlot(page, width) {
  const intervals = page.map(intervalOf);
  const ends = intervals.map(({ row, outer, inner }) => [row.mean, ...outer, ...inner]);
  const values = { range: padded(extent(pooled(ends))) };
  const isNamed = page.length <= MOST_NAMED_INTERVALS;
  const names = page.map((row) => shortened(row.name, LONGEST_NAME));
  const left = 16 + 7.3 * Math.max(...names.map((name) => name.length));
  const places = (range) => ({ range, isBare: true });
  const height = isNamed ? 34 + 22 * page.length : 320;
  const frame = isNamed
    ? { x: values, y: places([0.4 - page.length, 0.6]), margins: { left } }
    : { x: places([-1, page.length]), y: values };
  const plot = new Plot({ ...frame, width, height, label: "Posterior intervals" });
  if (values.range[0] < 0 && values.range[1] > 0)
    plot[isNamed ? "vertical" : "horizontal"](0, "guide");
  const namesApart = isNamed ? 1 : Math.ceil((page.length * (left + 30)) / width);
  intervals.forEach(({ row, outer, inner, title }, place) => {
    const point = (value) => (isNamed ? [value, -place] : [place, value]);
    const link = { class: fit.hasChains ? "name clickable" : "name", click: () => choose(row) };
    plot.line(outer.map(point), isNamed ? "curve accent" : "trace accent", title);
    plot.line(inner.map(point), isNamed ? "thick accent" : "curve accent", title);
    const marks = isNamed ? ["ring accent", "hole"] : ["dots accent"];
    for (const kind of marks) plot.dots([point(row.mean)], kind, title);
    if (isNamed) plot.text(names[place], plot.left - 8, plot.y(-place) + 4, "end", link);
    else if (place % namesApart === 0 && plot.x(place) + left / 2 < width) {
      plot.text(names[place], plot.x(place), plot.bottom + 16, "middle", link);
    }
  });
  return plot.element;
}

function intervalView(page) {
  const reach = OUTER.map(percent).join(" to ");
  return [
    responsive((width) => intervalPlot(page, width)),
    note(`Points are means. Thin lines run from ${reach}, and thick ones from 25% to 75%.`),
  ];
}

function multiples(drawPlot) {
  const draw = (row) => (width) => {
    const obstacle = whyUnplotted(row);
    return obstacle ? note(obstacle) : drawPlot(row, width, 125);
  };
  const hint = ({ draws }) => draws?.stride > 1 && `one draw in ${draws.stride}`;
  const small = (row) => figure(rowLink(row), hint(row), draw(row));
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
  const groups = [...containers, ["all scalars", scalars]].filter(([, members]) => members[0]);
  return groups.map(([name, members]) => [`${name} (${count(members.length)})`, members]);
}

export function intervalExplorer() {
  const groups = rowGroups();
  if (groups.length === 0) return [];
  const state = { group: 0, view: 0, isSorted: false };
  const holder = html("div");
  const pages = pager((page) => holder.replaceChildren(...VIEWS[state.view].draw(page)));
  const update = (changes) => {
    const { group, view, isSorted } = Object.assign(state, changes);
    const [, members] = groups[group];
    pages.show(isSorted ? members.toSorted((a, b) => a.mean - b.mean) : members, VIEWS[view].size);
  };
  update({});
  return [
    controls(
      menu(
        "Variable",
        groups.map(([label]) => label),
        (group) => update({ group }),
      ),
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
