// The results that content.rs and series.rs packed into the page.

export const fit = JSON.parse(document.getElementById("content").textContent);

const NOT_FINITE = 65535;
/** An R-hat that is shown in red, and not only in amber. */
const BAD_R_HAT = 1.05;

function bytesOf(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, place) => text.charCodeAt(place));
}

/** An array for each chain, with one draw in `stride`: a multiple of the packed stride. */
export function unpack(packed, stride = packed.stride) {
  const [centre, scale, from, step] = packed.curve;
  const values = Float64Array.from(new Uint16Array(bytesOf(packed.codes).buffer), (code) => {
    const value = code === NOT_FINITE ? NaN : centre + scale * Math.sinh(from + step * code);
    return packed.isWhole ? Math.round(value) : value;
  });
  const length = values.length / fit.chains.length;
  const isKept = (_, place) => (place * packed.stride) % stride === 0;
  return fit.chains.map((_, chain) =>
    values.subarray(chain * length, (chain + 1) * length).filter(isKept),
  );
}

function readRows({ names, numbers, histograms, draws }) {
  const [table, heights] = [new Float64Array(bytesOf(numbers).buffer), bytesOf(histograms)];
  const width = table.length / names.length;
  const bins = heights.length / names.length;
  return names.map((name, index) => {
    const at = (column) => table[index * width + column];
    return {
      name,
      index,
      variable: name.split(/[[.:]/, 1)[0],
      mean: at(0),
      mcse: at(1),
      sd: at(2),
      essBulk: at(3),
      essTail: at(4),
      rHat: at(5),
      quantile: (place) => at(6 + place),
      histogram: () => heights.subarray(index * bins, (index + 1) * bins),
      draws: draws[index],
    };
  });
}

export const rows = readRows(fit.rows);
/** What the model is about, without the densities that serve other diagnostics. */
export const modelRows = rows.filter((row) => !["lp__", "log_lik"].includes(row.variable));
export const variables = Map.groupBy(rows, (row) => row.variable);
export const divergences = fit.chains.reduce((sum, chain) => sum + chain.divergences, 0);

/** The row of that name, or a container's first. */
export function findRow(name) {
  return variables.get(name)?.[0] ?? rows.find((row) => row.name === name);
}

/** The row with the highest score, of those that have one. */
export function highest(candidates, score) {
  const scored = candidates.filter((row) => !Number.isNaN(score(row)));
  return scored.reduce((best, row) => (score(row) > score(best) ? row : best), scored[0]);
}

export function rHatTone(rHat) {
  if (rHat > BAD_R_HAT) return "bad";
  return rHat > fit.good.rHat ? "caution" : "";
}

export function essTone(size) {
  return size < fit.good.essPerChain * fit.chains.length ? "caution" : "";
}

export function mixesPoorly(row) {
  return Boolean(rHatTone(row.rHat) || essTone(row.essBulk) || essTone(row.essTail));
}

export function chainColour(chain) {
  return `chain-${chain % 8}`;
}
