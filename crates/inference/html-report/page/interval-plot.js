// Intervals side by side, each `{name, title, outer, inner, centre}` and perhaps an `observed`
// value, a `click` listener and `isFound`.

import { shortened } from "./format.js";
import { Plot, padded } from "./plot.js";
import { extent, pooled } from "./statistics.js";

const MOST_NAMED_INTERVALS = 40;
const LONGEST_NAME = 24;

export function intervalRange(intervals) {
  const ends = intervals.map((it) => [it.centre, it.observed, ...it.outer, ...it.inner]);
  return padded(extent(pooled(ends)));
}

/** `point` gives the place of a value. Crowded intervals are drawn lightly. */
export function drawInterval(plot, interval, point, isCrowded) {
  const { outer, inner, centre, observed, title, isFound } = interval;
  const isBackdrop = observed !== undefined;
  const colour = isFound ? "caution" : isBackdrop ? "predicted" : "accent";
  plot.line(outer.map(point), `${isCrowded ? "trace" : "curve"} ${colour}`, title);
  plot.line(inner.map(point), `${isCrowded ? "curve" : "thick"} ${colour}`, title);
  if (isBackdrop) return;
  const marks = isCrowded ? [`dots ${colour}`] : [`ring ${colour}`, "hole"];
  for (const kind of marks) plot.dots([point(centre)], kind, title);
}

/** They come last, so that no interval hides one. */
export function drawObserved(plot, intervals, point) {
  intervals.forEach(({ observed, title }, place) => {
    if (observed !== undefined) plot.dots([point(observed, place)], "dots observed", title);
  });
}

/** A few run across with their names. Many stand upright, which also shows a series' shape. */
export function intervalPlot(intervals, width, label) {
  const values = { range: intervalRange(intervals) };
  const isNamed = intervals.length <= MOST_NAMED_INTERVALS;
  const longest = Math.min(LONGEST_NAME, Math.floor(width / 18));
  const names = intervals.map(({ name }) => shortened(name, longest));
  const left = 16 + 7.3 * Math.max(...names.map((name) => name.length));
  const places = (range) => ({ range, isBare: true });
  const height = isNamed ? 34 + 22 * intervals.length : Math.min(320, 0.6 * width);
  const frame = isNamed
    ? { x: values, y: places([0.4 - intervals.length, 0.6]), margins: { left } }
    : { x: places([-1, intervals.length]), y: values };
  const plot = new Plot({ ...frame, width, height, label });
  if (values.range[0] < 0 && values.range[1] > 0)
    plot[isNamed ? "vertical" : "horizontal"](0, "guide");
  const namesApart = Math.ceil((intervals.length * (left + 30)) / width);
  const point = (value, place) => (isNamed ? [value, -place] : [place, value]);
  intervals.forEach((interval, place) => {
    const { click, isFound } = interval;
    const link = { class: `name${click ? " clickable" : ""}${isFound ? " found" : ""}`, click };
    drawInterval(plot, interval, (value) => point(value, place), !isNamed);
    if (isNamed) plot.text(names[place], plot.left - 8, plot.y(-place) + 4, "end", link);
    else if (place % namesApart === 0) plot.label(names[place], place, left - 16, link);
  });
  drawObserved(plot, intervals, point);
  return plot.element;
}
