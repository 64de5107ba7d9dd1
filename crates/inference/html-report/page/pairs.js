// Scatter plots of a few quantities against each other, with the divergences marked.

import { atDivergences, whyUnplotted } from "./chain-plots.js";
import { checkbox, controls, legend, rowPicker } from "./controls.js";
import { html, note, responsive } from "./dom.js";
import { divergences, findRow, fit, modelRows, unpack } from "./fit.js";
import { fixed, shortened } from "./format.js";
import { Plot, padded } from "./plot.js";
import { correlation, extent, pooled, quantile, shares } from "./statistics.js";

const USUAL_PAIRED = 4;
const MOST_PAIRED = 6;
const MOST_CLOUD_POINTS = 4000;
/** Points darken each other only where they are in different paths. */
const CLOUD_LAYERS = 12;
const PAIR_BINS = 30;
/** The room for the axes, beside the first column and under the last row. */
const GUTTER = { left: 64, bottom: 38 };

/** What the sampler's warnings name, then the first of each variable, then the rest. */
function firstPaired() {
  const warnings = fit.warnings.filter((warning) => warning.group === "sampler");
  const quoted = warnings.flatMap(({ message }) => message.split("`").filter((_, at) => at % 2));
  const usable = modelRows.filter((row) => row.draws && row.sd > 0);
  const firsts = usable.filter((row, place) => row.variable !== usable[place - 1]?.variable);
  const named = quoted.map(findRow).filter((row) => usable.includes(row));
  return [...new Set([...named, ...firsts.filter((row) => !row.draws.isWhole), ...usable])].slice(
    0,
    USUAL_PAIRED,
  );
}

/** A positive quantity that reaches towards zero goes on a log scale, where a funnel shows. */
function pairAxis(row, stride, allowsLog) {
  const chains = unpack(row.draws, stride);
  const sorted = pooled(chains);
  const [least, most] = extent(sorted);
  const median = quantile(sorted, 0.5);
  const isSkewed = most - median > 2 * (median - least) && most > 30 * least;
  const isLog = allowsLog && least > 0 && isSkewed;
  const transform = isLog ? Math.log : (value) => value;
  const evenRange = padded([least, most].map(transform));
  const range = isLog ? evenRange.map(Math.exp) : evenRange;
  const heights = shares(sorted.map(transform), evenRange, PAIR_BINS);
  return { name: row.name, chains, range, isLog, heights };
}

function scatter(plot, across, up, stride) {
  const chains = across.chains.map((xs, chain) =>
    Array.from(xs, (x, draw) => [x, up.chains[chain][draw]]),
  );
  const points = chains.flat();
  const spacing = CLOUD_LAYERS * Math.ceil(points.length / MOST_CLOUD_POINTS);
  for (let layer = 0; layer < CLOUD_LAYERS; layer++) {
    plot.dots(
      points.filter((_, place) => place % spacing === layer),
      "cloud accent",
    );
  }
  plot.dots(atDivergences(chains, stride), "dots bad");
  const asDrawn = correlation(points.map(([x, y]) => [plot.x(x), -plot.y(y)]));
  plot.text(`r = ${fixed(asDrawn, 2)}`, plot.right - 2, plot.top + 10, "end", { class: "haloed" });
}

function histogram(plot, { heights }) {
  const step = (plot.right - plot.left) / heights.length;
  const rise = (plot.bottom - plot.top) / Math.max(...heights) || 0;
  const bar = (height, bin) =>
    `M${plot.left + bin * step},${plot.bottom}v${-height * rise}h${step - 0.6}V${plot.bottom}Z`;
  plot.path(heights.map(bar).join(""), "bars accent");
}

function pairCell(axes, line, column, size, stride) {
  const [across, up] = [axes[column], axes[line]];
  const [isFirst, isLast, isDiagonal] = [column === 0, line === axes.length - 1, line === column];
  const [left, bottom] = [isFirst ? GUTTER.left : 0, isLast ? GUTTER.bottom : 0];
  const plot = new Plot({
    width: size.width + left,
    height: size.height + bottom,
    margins: { left: left + 6, right: 6, top: 6, bottom: bottom + 6 },
    x: { ...across, isUnlabelled: !isLast },
    y: { ...up, isUnlabelled: !isFirst, isBare: isDiagonal },
    label: isDiagonal ? `Histogram of ${up.name}` : `${up.name} against ${across.name}`,
  });
  if (isDiagonal) histogram(plot, across);
  else scatter(plot, across, up, stride);
  const title = ({ name, isLog }) => shortened(name, 20) + (isLog ? " (log)" : "");
  const [middleX, middleY] = [(plot.left + plot.right) / 2, (plot.top + plot.bottom) / 2];
  const upright = { class: "name", transform: "rotate(-90)" };
  if (isLast) plot.text(title(across), middleX, plot.bottom + 34, "middle", { class: "name" });
  if (isFirst) plot.text(title(up), -middleY, 12, "middle", upright);
  return plot.element;
}

function pairGrid(paired, allowsLog) {
  const stride = Math.max(...paired.map((row) => row.draws.stride));
  const axes = paired.map((row) => pairAxis(row, stride, allowsLog));
  const draw = (available) => {
    const width = Math.min(Math.floor((available - GUTTER.left) / axes.length), 340);
    const size = { width, height: Math.max(Math.round(0.68 * width), Math.min(width, 130)) };
    const cells = (line) =>
      axes.slice(0, line + 1).map((_, column) => pairCell(axes, line, column, size, stride));
    return axes.map((_, line) => html("div", { class: "pair-row" }, cells(line)));
  };
  return [responsive(draw), ...(stride > 1 ? [note(`One draw in ${stride} is shown.`)] : [])];
}

export function pairsExplorer() {
  const state = { paired: firstPaired(), allowsLog: true };
  if (state.paired.length === 0) return [];
  const [chips, holder] = [controls(), html("div")];
  const chip = (row) => {
    const click = () => update({ paired: state.paired.filter((other) => other !== row) });
    return html("button", { class: "name", title: "Remove", click }, `${row.name} ×`);
  };
  const update = (changes) => {
    const { paired, allowsLog } = Object.assign(state, changes);
    chips.replaceChildren(...paired.map(chip));
    holder.replaceChildren(...pairGrid(paired, allowsLog));
  };
  const add = (row) => {
    if (!whyUnplotted(row))
      update({ paired: [...new Set([...state.paired, row])].slice(-MOST_PAIRED) });
    else holder.prepend(note(`${row.name}: ${whyUnplotted(row)}`));
  };
  update({});
  return [
    controls(
      rowPicker("pair-names", "Add a quantity", add),
      chips,
      checkbox("Log scale where skewed", true, (allowsLog) => update({ allowsLog })),
      divergences > 0 && legend([["bad", "divergence"]]),
    ),
    holder,
  ];
}
