// Scatter plots of a few quantities against each other, with the divergences and split steps marked.

import { notFinite, whyUnplotted } from "./chain-plots.js";
import { checkbox, controls, legend, rowPicker } from "./controls.js";
import { html, note, responsive } from "./dom.js";
import { atDivergences, divergences, findRow, fit, modelRows, unpack } from "./fit.js";
import { count, fixed, shortened } from "./format.js";
import { labelRoom, Plot, padded } from "./plot.js";
import { correlation, extent, isSkewed, pooled, shares } from "./statistics.js";

const USUAL_PAIRED = 4;
const MOST_PAIRED = 6;
const MOST_CLOUD_POINTS = 4000;
/** Points darken each other only where they are in different paths. */
const CLOUD_LAYERS = 12;
const PAIR_BINS = 30;
/** The room for a name beside the first column, and for the axis under the last row. */
const GUTTER = { name: 16, bottom: 38 };
const CELL_MARGIN = 6;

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
  const divergent = atDivergences(row);
  const all = pooled([sorted, divergent]);
  const isLog = allowsLog && all[0] > 0 && isSkewed(sorted);
  const transform = isLog ? Math.log : (value) => value;
  const evenRange = padded(extent(all).map(transform));
  const back = (end) => Math.min(Math.max(Math.exp(end), Number.MIN_VALUE), Number.MAX_VALUE);
  const range = isLog ? evenRange.map(back) : evenRange;
  const heights = shares(sorted.map(transform), range.map(transform), PAIR_BINS);
  return { name: row.name, chains, divergent, range, isLog, heights };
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
  if (fit.sampler.split) {
    const flags = unpack(fit.sampler.split, stride).flatMap((chain) => [...chain]);
    plot.dots(
      points.filter((_, place) => flags[place]),
      "specks caution",
    );
  }
  plot.dots(
    Array.from(across.divergent, (x, place) => [x, up.divergent[place]]),
    "dots bad",
  );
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
  const [left, bottom] = [isFirst ? size.gutter : 0, isLast ? GUTTER.bottom : 0];
  const plot = new Plot({
    width: size.width + left,
    height: size.height + bottom,
    margins: {
      left: left + CELL_MARGIN,
      right: CELL_MARGIN,
      top: CELL_MARGIN,
      bottom: bottom + CELL_MARGIN,
    },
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
    const share = (room) => Math.min(Math.floor(room / axes.length), 340);
    const height = Math.max(Math.round(0.64 * share(available)), Math.min(share(available), 130));
    const room = (axis) => labelRoom(axis, height - 2 * CELL_MARGIN);
    const gutter = GUTTER.name + Math.max(0, ...axes.slice(1).map(room));
    const size = { width: share(available - gutter), height, gutter };
    const cells = (line) =>
      axes.slice(0, line + 1).map((_, column) => pairCell(axes, line, column, size, stride));
    return axes.map((_, line) => html("div", { class: "pair-row" }, cells(line)));
  };
  const marked = fit.sampler.divergent?.length;
  const divergent =
    marked < divergences
      ? `, and ${count(marked)} of those that diverged`
      : ", and every one that diverged";
  const odd = paired.filter(notFinite);
  return [
    responsive(draw),
    stride > 1 && note(`One draw in ${count(stride)} is shown${marked ? divergent : ""}.`),
    ...odd.map((row) => note(`Not shown of ${row.name}: ${notFinite(row)}.`)),
  ].filter(Boolean);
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
      legend(
        [
          fit.sampler.split && ["caution", "split steps"],
          divergences > 0 && ["bad", "divergence"],
        ].filter(Boolean),
      ),
    ),
    holder,
  ];
}
