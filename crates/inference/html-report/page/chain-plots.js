// The plots of one quantity's draws, chain by chain.

import { atDivergences, chainColour, FIGURES, fit, unpack } from "./fit.js";
import { count } from "./format.js";
import { Plot, padded } from "./plot.js";
import {
  autocorrelation,
  bulk,
  density,
  extent,
  pooled,
  rankShares,
  shares,
} from "./statistics.js";

const RANK_BINS = 20;
const LEAST_RANK_HEIGHT = 10;
const MOST_BARS = 60;
const MOST_LAGS = 25;

export function tracePlot(row, width, height) {
  const { stride } = row.draws;
  const chains = unpack(row.draws);
  const x = { range: [0, fit.length], isWhole: true };
  const y = { range: padded(extent(pooled(chains))), isWhole: row.draws.isWhole };
  const plot = new Plot({ width, height, x, y, label: `Trace of ${row.name}` });
  const lines = chains.map((chain) =>
    Array.from(chain, (value, draw) => [draw * stride + 1, value]),
  );
  for (const [chain, points] of lines.entries()) plot.line(points, `trace ${chainColour(chain)}`);
  plot.rug(
    (fit.sampler.divergent ?? []).map(([, draw]) => draw + 1),
    "bad",
  );
  return plot.element;
}

function countPlot(chains, [least, most], frame) {
  const range = [least - 0.5, most + 0.5];
  const bins = most - least + 1;
  const heights = chains.map((chain) => shares(chain, range, bins));
  const y = { range: [0, 1.05 * Math.max(...heights.map((chain) => Math.max(...chain)))] };
  const plot = new Plot({ ...frame, x: { range, isWhole: true }, y });
  heights.forEach((chain, place) => {
    const offset = (0.8 * (place + 0.5)) / chains.length - 0.4;
    const half = 0.4 / chains.length;
    chain.forEach((height, bin) => {
      const centre = least + bin + offset;
      plot.bars([height], [centre - half, centre + half], chainColour(place));
    });
  });
  return plot.element;
}

export function densityPlot(row, width, height) {
  const chains = unpack(row.draws);
  const sorted = pooled(chains);
  const frame = { width, height, label: `Distribution of ${row.name}` };
  if (row.draws.isWhole && sorted.at(-1) - sorted[0] < MOST_BARS) {
    return countPlot(chains, extent(sorted), frame);
  }
  const range = bulk(sorted);
  const curves = chains.map((chain) => density(chain, range));
  const tallest = pooled(curves.map((curve) => curve.map(([, height]) => height))).at(-1);
  const plot = new Plot({ ...frame, x: { range }, y: { range: [0, tallest], isBare: true } });
  plot.area(
    density(sorted, range).map(([x, y]) => [x, Math.min(y, tallest)]),
    "chain-7",
  );
  for (const [chain, curve] of curves.entries()) plot.line(curve, `curve ${chainColour(chain)}`);
  plot.rug([...atDivergences(row)], "bad");
  return plot.element;
}

export function rankPlot(row, width, usualHeight) {
  const chains = rankShares(unpack(row.draws), RANK_BINS);
  const height = Math.max(usualHeight, LEAST_RANK_HEIGHT * chains.length);
  const band = 1.1 * Math.max(...chains.flat(), 1.5 / RANK_BINS);
  const y = { range: [0, band * chains.length], isBare: true };
  const plot = new Plot({ width, height, x: { range: [0, 1] }, y, label: `Ranks of ${row.name}` });
  chains.forEach((heights, chain) => {
    const base = band * (chains.length - 1 - chain);
    plot.bars(heights, [0, 1], chainColour(chain), base);
    plot.horizontal(base + 1 / RANK_BINS, "guide");
  });
  return plot.element;
}

export function autocorrelationPlot(row, width, height) {
  const { stride } = row.draws;
  const chains = unpack(row.draws);
  const lags = Math.min(MOST_LAGS, chains[0].length - 1);
  const lines = chains.map((chain) => autocorrelation(chain, lags));
  const x = { range: [0, lags * stride], isWhole: true };
  const y = { range: [pooled([...lines, [-0.1]])[0], 1] };
  const plot = new Plot({ width, height, x, y, label: `Autocorrelation of ${row.name}` });
  plot.horizontal(0, "guide");
  lines.forEach((line, chain) => {
    plot.line(
      line.map((value, lag) => [lag * stride, value]),
      `curve ${chainColour(chain)}`,
    );
  });
  return plot.element;
}

/** How many draws are NaN or infinite, or "" where none is. */
export function notFinite(row) {
  const parts = ["NaN", "infinite"].map((kind, place) => [row.notFinite[place], kind]);
  const found = parts.filter(([number]) => number > 0);
  return found.map(([number, kind]) => `${count(number)} ${kind}`).join(" and ");
}

/** What a quantity's plots leave out, or "" where they hold every draw. */
export function leftOut(row) {
  const thinning = row.draws?.stride > 1 && `one draw in ${count(row.draws.stride)} is shown`;
  const unplotted = notFinite(row) && `${notFinite(row)} not shown`;
  return [thinning, unplotted].filter(Boolean).join("; ");
}

/** Why a quantity has no plots, if it has none. */
export function whyUnplotted(row) {
  if (!row.draws) return "These draws did not fit in the report. Name them in --pars to keep them.";
  const [least, most] = extent(pooled(unpack(row.draws)));
  if (least < most) return undefined;
  const [odd, { stride }] = [row.notFinite[0] + row.notFinite[1], row.draws];
  if (odd === fit.chains.length * fit.length)
    return `No draw is a finite number: ${notFinite(row)}.`;
  if (stride > 1 && (row.sd > 0 || odd > 0)) {
    const mean = odd > 0 ? `there are ${notFinite(row)}` : `the mean is ${row.text(FIGURES.mean)}`;
    return `The report holds one draw in ${count(stride)}, and those show no spread. Among all, ${mean}.`;
  }
  return odd > 0
    ? `The draws are all the same, but for ${notFinite(row)}.`
    : "The draws are all the same.";
}
