// Axes and marks in SVG.

import { svg } from "./dom.js";
import { tickLabel } from "./format.js";

/** In pixels: the most that a digit takes, and the usual gap between ticks. */
const LETTER_WIDTH = 7;
const UPRIGHT_SPACING = 40;
const LEVEL_SPACING = 75;

function roundTicks(from, to, wanted, smallestStep) {
  const rough = Math.max((to - from) / wanted, smallestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 1.3 >= rough) ?? 10);
  const first = Math.ceil(from / step);
  const length = Math.min(Math.floor(to / step) - first + 1, 50) || 0;
  // One tick alone gives no scale.
  if (length < 2 && wanted < 8) return roundTicks(from, to, 2 * wanted, smallestStep);
  return Array.from({ length }, (_, place) => (first + place) * step);
}

/** Round values that stay apart on a square root scale. */
function rootTicks(scale, to, pixelsPerTick) {
  const ticks = [0];
  for (let power = 1; power <= to; power *= 10) {
    for (const tick of [power, 2 * power, 5 * power]) {
      const isApart = Math.abs(scale(tick) - scale(ticks.at(-1))) > pixelsPerTick / 2;
      if (tick <= to && isApart) ticks.push(tick);
    }
  }
  return ticks;
}

/** An axis is `{range, isLog, isRoot, isWhole, isBare, isUnlabelled}`. A bare one has no ticks. */
function makeScale({ range, isLog, isRoot, isWhole, isBare }, start, end, pixelsPerTick) {
  const transform = isLog ? Math.log10 : isRoot ? Math.sqrt : (value) => value;
  const [low, high] = range.map(transform);
  const padding = high > low ? 0 : Math.abs(low) / 10 || 1;
  const [from, to] = [low - padding, high + padding];
  const scale = (value) => start + ((transform(value) - from) / (to - from)) * (end - start);
  const wanted = Math.max(Math.abs(end - start) / pixelsPerTick, 2);
  if (isBare) scale.ticks = [];
  else if (isRoot) scale.ticks = rootTicks(scale, range[1], pixelsPerTick);
  else if (!isLog) scale.ticks = roundTicks(from, to, wanted, isWhole ? 1 : 0);
  else scale.ticks = roundTicks(from, to, wanted, 1).map((power) => Number(`1e${power}`));
  return scale;
}

/** A minus sign is wider than a digit. */
function tickWidth(tick) {
  return LETTER_WIDTH * (tickLabel(tick).length + 0.5);
}

/** The pixels that the labels of an upright axis of this length need beside it. */
export function labelRoom(axis, length) {
  const { ticks } = makeScale(axis, length, 0, UPRIGHT_SPACING);
  return 8 + Math.max(0, ...ticks.map(tickWidth));
}

export function padded([from, to], share = 0.04) {
  return [from - (to - from) * share, to + (to - from) * share];
}

export class Plot {
  constructor({ width, height, x, y, label, margins }) {
    const { right, top, bottom } = { right: 14, top: 8, bottom: 22, ...margins };
    const left = margins?.left ?? Math.max(y.isBare ? 12 : 40, labelRoom(y, height - top - bottom));
    Object.assign(this, { width, left, top, right: width - right, bottom: height - bottom });
    this.labelsEnd = -Infinity;
    this.x = makeScale(x, this.left, this.right, LEVEL_SPACING);
    this.y = makeScale(y, this.bottom, this.top, UPRIGHT_SPACING);
    this.element = svg("svg", { class: "plot", width, height, role: "img", "aria-label": label });
    for (const tick of this.x.ticks) {
      this.vertical(tick, "grid");
      if (!x.isUnlabelled) this.label(tickLabel(tick), tick, tickWidth(tick));
    }
    for (const tick of this.y.ticks) {
      this.horizontal(tick, "grid");
      if (!y.isUnlabelled) this.text(tickLabel(tick), this.left - 6, this.y(tick) + 4, "end");
    }
    this.path(`M${this.left},${this.bottom}H${this.right}`, "axis");
  }

  /** Text of some width under a value. It is moved to stay whole, and dropped to stay apart. */
  label(text, x, width, properties) {
    const middle = Math.min(Math.max(this.x(x), width / 2), this.width - width / 2);
    if (middle - width / 2 < this.labelsEnd + LETTER_WIDTH) return;
    this.labelsEnd = middle + width / 2;
    this.text(text, middle, this.bottom + 15, "middle", properties);
  }

  /** In pixels, as is `path`. The other marks take values. */
  text(text, x, y, anchor, properties = {}) {
    this.element.append(svg("text", { x, y, "text-anchor": anchor, ...properties }, text));
  }

  path(d, kind, title) {
    this.element.append(svg("path", { d, class: kind }, title && svg("title", {}, title)));
  }

  vertical(x, kind) {
    this.path(`M${this.x(x)},${this.top}V${this.bottom}`, kind);
  }

  horizontal(y, kind) {
    this.path(`M${this.left},${this.y(y)}H${this.right}`, kind);
  }

  /** Points that are not finite are left out. */
  pixels(points) {
    const placed = points.map(([x, y]) => [this.x(x), this.y(y)]);
    const finite = placed.filter(([x, y]) => Number.isFinite(x + y));
    return finite.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`);
  }

  line(points, kind, title) {
    const pixels = this.pixels(points);
    if (pixels.length > 0) this.path(`M${pixels.join("L")}`, kind, title);
  }

  area(points, colour) {
    this.line([[points[0][0], 0], ...points, [points.at(-1)[0], 0]], `area ${colour}`);
  }

  dots(points, kind, title) {
    this.path(
      this.pixels(points)
        .map((pixel) => `M${pixel}h0`)
        .join(""),
      kind,
      title,
    );
  }

  /** Equal bars across a range, standing on `base`. */
  bars(heights, [from, to], colour, base = 0) {
    const width = (to - from) / heights.length;
    const bar = (height, place) => {
      const [left, right] = [0.05, 0.95].map((side) => from + (place + side) * width);
      const corners = [
        [left, base],
        [left, base + height],
        [right, base + height],
        [right, base],
      ];
      return height > 0 ? `M${this.pixels(corners).join("L")}Z` : "";
    };
    this.path(heights.map(bar).join(""), `bars ${colour}`);
  }

  /** Short marks along the bottom. */
  rug(values, colour) {
    const places = new Set(values.map((value) => Math.round(this.x(value))));
    const inside = [...places].filter((x) => x >= this.left && x <= this.right);
    this.path(inside.map((x) => `M${x},${this.bottom}v-7`).join(""), `curve ${colour}`);
  }
}
