// What the plots compute from draws.

export function mean(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function meanSquare(values, centre = 0) {
  return mean(values.map((value) => (value - centre) ** 2));
}

/** The finite values of several arrays, in increasing order. */
export function pooled(arrays) {
  const values = arrays.flatMap((array) => Array.from(array));
  return Float64Array.from(values.filter(Number.isFinite)).sort();
}

export function quantile(sorted, probability) {
  const place = (sorted.length - 1) * probability;
  const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below + (above - below) * (place % 1);
}

export function extent(sorted) {
  return [sorted[0], sorted.at(-1)];
}

/** The extent without outliers that would squeeze the rest into a corner. */
export function bulk(sorted) {
  const [low, high] = [quantile(sorted, 0.025), quantile(sorted, 0.975)];
  const reach = (high - low) / 2 || Infinity;
  return [Math.max(sorted[0], low - reach), Math.min(sorted.at(-1), high + reach)];
}

/** The share of all the values that lies in each of some equal bins. */
export function shares(values, [from, to], bins) {
  const result = new Array(bins).fill(0);
  for (const value of values) {
    if (!(value >= from && value <= to)) continue;
    const bin = Math.floor((bins * (value - from)) / (to - from || 1));
    result[Math.min(bin, bins - 1)] += 1 / values.length;
  }
  return result;
}

/** A Gaussian kernel estimate as [value, height] points, corrected at the range's ends. */
export function density(values, [from, to]) {
  const bins = 160;
  const sorted = pooled([values]);
  const spread = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.34;
  const width = (to - from) / bins;
  const bandwidth = Math.max((1.06 * spread * sorted.length ** -0.2) / width || 0, 1);
  const binned = shares(sorted, [from, to], bins);
  const kernel = binned.map((_, distance) => Math.exp(-0.5 * (distance / bandwidth) ** 2));
  return binned.map((_, bin) => {
    const weights = binned.map((_, other) => kernel[Math.abs(bin - other)]);
    const height = mean(weights.map((weight, other) => weight * binned[other])) / mean(weights);
    return [from + (bin + 0.5) * width, height];
  });
}

/** Each chain's share in each bin of the pooled ranks. Ties spread over the ranks they span. */
export function rankShares(chains, bins) {
  const sorted = pooled(chains);
  const spans = new Map();
  for (const [rank, value] of sorted.entries()) {
    spans.set(value, [spans.get(value)?.[0] ?? rank, rank + 1]);
  }
  return chains.map((chain) => {
    const result = new Array(bins).fill(0);
    for (const value of chain.filter(Number.isFinite)) {
      const [from, to] = spans.get(value).map((rank) => (rank * bins) / sorted.length);
      for (let bin = Math.floor(from); bin < to; bin++) {
        result[bin] += (Math.min(to, bin + 1) - Math.max(from, bin)) / (to - from) / chain.length;
      }
    }
    return result;
  });
}

/** At the lags from 0 to `lags`. */
export function autocorrelation(values, lags) {
  const centre = mean(values);
  const centred = values.map((value) => value - centre);
  const products = (lag) =>
    centred.subarray(lag).reduce((sum, value, place) => sum + value * centred[place], 0);
  const squares = products(0);
  return Array.from({ length: lags + 1 }, (_, lag) => products(lag) / squares);
}

export function correlation(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [meanX, meanY] = [mean(xs), mean(ys)];
  const covariance = mean(points.map(([x, y]) => (x - meanX) * (y - meanY)));
  return covariance / Math.sqrt(meanSquare(xs, meanX) * meanSquare(ys, meanY));
}

/** Whether positive values reach so far towards zero, or away from it, that a log scale suits them. */
export function isSkewed(sorted) {
  const [[least, most], median] = [extent(sorted), quantile(sorted, 0.5)];
  return least > 0 && most - median > 2 * (median - least) && most > 30 * least;
}
