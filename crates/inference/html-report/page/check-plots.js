// The plots of data beside replicates, and of a prior beside its posterior.

import { decode } from "./fit.js";
import { plural } from "./format.js";
import { drawInterval, drawObserved, intervalPlot, intervalRange } from "./interval-plot.js";
import { Plot, padded } from "./plot.js";
import { bulk, density, extent, isSkewed, pooled, quantile } from "./statistics.js";

const CHECK_HEIGHT = 220;
/** The pixels that an interval needs to be drawn boldly. */
const ROOMY = 9;

function peak(curve) {
  return Math.max(...curve.map(([, height]) => height));
}

/** A density on the scale of the axis. */
function densityOn(isLog, values, range) {
  if (!isLog) return density(values, range);
  const curve = density(values.map(Math.log), range.map(Math.log));
  return curve.map(([place, height]) => [Math.exp(place), height]);
}

function bulkOn(isLog, sorted) {
  return isLog ? bulk(sorted.map(Math.log)).map(Math.exp) : bulk(sorted);
}

export function densityOverlay({ name, distribution }) {
  const replicates = distribution.replicates.map(decode);
  const observed = distribution.observed ? [decode(distribution.observed)] : [];
  const all = pooled([...replicates, ...observed]);
  const isLog = isSkewed(all);
  const range = extent(pooled([bulkOn(isLog, all), ...observed]));
  const draw = (width) => {
    const curves = (all) => all.map((values) => densityOn(isLog, values, range));
    const [ours, theirs] = [curves(replicates), curves(observed)];
    // A few narrow replicates, as a prior gives, must not flatten the rest.
    const peaks = pooled([ours.map(peak)]);
    const top = Math.max(Math.min(peaks.at(-1), 2 * quantile(peaks, 0.75)), ...theirs.map(peak));
    const label = `Densities of ${name} and its replicates`;
    const y = { range: [0, 1.02 * top], isBare: true };
    const plot = new Plot({ width, height: CHECK_HEIGHT, x: { range, isLog }, y, label });
    const capped = (curve) => curve.map(([x, height]) => [x, Math.min(height, 1.02 * top)]);
    for (const curve of ours) plot.line(capped(curve), "trace predicted");
    for (const curve of theirs) plot.line(curve, "bold observed");
    return plot.element;
  };
  return { draw, isLog };
}

function intervalsOf({ bands, observed, names, sizes }) {
  return bands.map((band, place) => {
    const [lowest, low, centre, high, highest] = band.map((value) => value ?? NaN);
    const size = sizes?.[place] > 1 && `the mean of ${plural(sizes[place], "value")}`;
    return {
      name: names?.[place],
      title: [names?.[place], size].filter(Boolean).join(": "),
      outer: [lowest, highest],
      inner: [low, high],
      centre,
      observed: observed ? (observed[place] ?? NaN) : undefined,
    };
  });
}

export function frequencyPlot({ name, distribution }, width) {
  const { kind, from, observed, bands } = distribution;
  const range = [from - 0.5, from - 0.5 + bands.length * distribution.width];
  const most = Math.max(...bands.flat(), ...(observed ?? []));
  const y = { range: [0, 1.05 * most], isWhole: true, isRoot: kind === "rootogram" };
  const label = `Frequencies of ${name} and its replicates`;
  const plot = new Plot({ width, height: CHECK_HEIGHT, x: { range, isWhole: true }, y, label });
  if (observed) plot.bars(observed, range, "observed");
  intervalsOf({ bands }).forEach((interval, bin) => {
    const place = range[0] + (bin + 0.5) * distribution.width;
    drawInterval(plot, interval, (value) => [place, value], width < 2 * ROOMY * bands.length);
  });
  return plot.element;
}

function drawAtPlaces(plot, intervals, places) {
  const isCrowded = plot.right - plot.left < ROOMY * places.length;
  intervals.forEach((interval, at) => {
    drawInterval(plot, interval, (value) => [places[at], value], isCrowded);
  });
  drawObserved(plot, intervals, (value, at) => [places[at], value]);
  return plot.element;
}

export function predictionPlot(predictions, width, label) {
  const [intervals, { places }] = [intervalsOf(predictions), predictions];
  if (!places) return intervalPlot(intervals, width, label);
  const x = { range: padded(extent(pooled([places]))), isWhole: places.every(Number.isInteger) };
  const y = { range: intervalRange(intervals) };
  return drawAtPlaces(new Plot({ width, height: CHECK_HEIGHT, x, y, label }), intervals, places);
}

export function calibrationPlot({ name, calibration }, width) {
  const intervals = intervalsOf(calibration);
  const y = { range: intervalRange(intervals) };
  const [least, most] = extent(pooled([calibration.places]));
  const x = { range: [Math.max(least - 0.05, y.range[0]), Math.min(most + 0.05, y.range[1])] };
  const label = `Calibration of ${name}`;
  const plot = new Plot({ width, height: CHECK_HEIGHT, x, y, label });
  plot.line(
    x.range.map((end) => [end, end]),
    "guide",
  );
  return drawAtPlaces(plot, intervals, calibration.places);
}

export function pitPlot({ name, pit: { excess, band } }, width) {
  const reach = 1.15 * Math.max(band, ...excess.map(Math.abs));
  const [x, y] = [{ range: [0, 1] }, { range: [-reach, reach] }];
  const plot = new Plot({ width, height: CHECK_HEIGHT, x, y, label: `LOO-PIT of ${name}` });
  for (const limit of [-band, band]) {
    plot.area(
      x.range.map((end) => [end, limit]),
      "accent",
    );
  }
  plot.horizontal(0, "guide");
  plot.line(
    excess.map((value, step) => [step / (excess.length - 1), value]),
    "bold observed",
  );
  return plot.element;
}

/** Each curve is estimated over its own range, so that a narrow posterior keeps its true width. */
export function priorAndPosterior({ name, ...packed }) {
  const [prior, posterior] = [packed.prior, packed.posterior].map(decode);
  const central = [0.01, 0.99].map((probability) => quantile(prior, probability));
  // Only tails that would leave nothing else to see go on a log scale.
  const isLog = prior[0] > 0 && posterior[0] > 0 && central[1] > 30 * quantile(prior, 0.5);
  const own = bulkOn(isLog, posterior);
  const range = extent(pooled([central, own]));
  const draw = (width) => {
    const y = { range: [0, 1.04], isBare: true };
    const label = `Prior and posterior of ${name}`;
    const plot = new Plot({ width, height: 125, x: { range, isLog }, y, label });
    const support = [Math.max(range[0], prior[0]), Math.min(range[1], prior.at(-1))];
    for (const [curve, colour] of [
      [densityOn(isLog, prior, support), "chain-7"],
      [densityOn(isLog, posterior, own), "accent"],
    ]) {
      const top = peak(curve);
      const scaled = curve.map(([x, height]) => [x, height / top]);
      plot.area(scaled, colour);
      plot.line(scaled, `curve ${colour}`);
    }
    return plot.element;
  };
  return { draw, isLog };
}
