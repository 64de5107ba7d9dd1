// Axes and marks in SVG.

import { svg } from "./dom.js";
import { tickLabel } from "./format.js";

function roundTicks(from, to, wanted, smallestStep) {
  const rough = Math.max((to - from) / wanted, smallestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 1.3 >= rough) ?? 10);
  const first = Math.ceil(from / step);
  const length = Math.min(Math.floor(to / step) - first + 1, 50) || 0;
  return Array.from({ length }, (_, place) => (first + place) * step);
}

/** An axis is `{range, isLog, isWhole, isBare, isUnlabelled}`. A bare one has no ticks. */
function makeScale({ range, isLog, isWhole, isBare }, start, end, pixelsPerTick) {
  const transform = isLog ? Math.log10 : (value) => value;
  const [low, high] = range.map(transform);
  const padding = high > low ? 0 : Math.abs(low) / 10 || 1;
  const [from, to] = [low - padding, high + padding];
  const scale = (value) => start + ((transform(value) - from) / (to - from)) * (end - start);
  const wanted = Math.max(Math.abs(end - start) / pixelsPerTick, 2);
  if (isBare) scale.ticks = [];
  else if (!isLog) scale.ticks = roundTicks(from, to, wanted, isWhole ? 1 : 0);
  else scale.ticks = roundTicks(from, to, wanted, 1).map((power) => 10 ** power);
  return scale;
}

export function padded([from, to], share = 0.04) {
  return [from - (to - from) * share, to + (to - from) * share];
}

export class Plot {
  constructor({ width, height, x, y, label, margins }) {
    const usual = { left: y.isBare ? 12 : 48, right: 14, top: 8, bottom: 22 };
    const { left, right, top, bottom } = { ...usual, ...margins };
    Object.assign(this, { left, top, right: width - right, bottom: height - bottom });
    this.x = makeScale(x, this.left, this.right, 75);
    this.y = makeScale(y, this.bottom, this.top, 40);
    this.element = svg("svg", { class: "plot", width, height, role: "img", "aria-label": label });
    for (const tick of this.x.ticks) {
      this.vertical(tick, "grid");
      if (!x.isUnlabelled) this.text(tickLabel(tick), this.x(tick), this.bottom + 15, "middle");
    }
    for (const tick of this.y.ticks) {
      this.horizontal(tick, "grid");
      if (!y.isUnlabelled) this.text(tickLabel(tick), this.left - 6, this.y(tick) + 4, "end");
    }
    this.path(`M${this.left},${this.bottom}H${this.right}`, "axis");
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
