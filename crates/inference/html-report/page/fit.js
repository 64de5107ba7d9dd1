// The results that content.rs and series.rs packed into the page.

import { typeset } from "./format.js";

const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
export const fit = { ...embedded("content"), ...embedded("findings") };

const NOT_FINITE = 65535;
/** An R-hat that is shown in red, and not only in amber. */
const BAD_R_HAT = 1.05;

const QUANTILES = fit.probabilities.length;
/** The places of a row's figures. The quantiles start at theirs. */
export const FIGURES = {
  mean: 0,
  mcse: 1,
  sd: 2,
  quantiles: 3,
  essBulk: 3 + QUANTILES,
  essTail: 4 + QUANTILES,
  rHat: 5 + QUANTILES,
};

function bytesOf(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, place) => text.charCodeAt(place));
}

/** `scale * sinh(stretch)`, also where the second factor alone would overflow. */
function unstretched(stretch, scale) {
  if (Math.abs(stretch) < 700) return scale * Math.sinh(stretch);
  return Math.sign(stretch) * Math.exp(Math.abs(stretch) + Math.log(scale) - Math.LN2);
}

export function decode({ curve: [centre, scale, from, step], codes, isWhole }) {
  return Float64Array.from(new Uint16Array(bytesOf(codes).buffer), (code) => {
    const value = code === NOT_FINITE ? NaN : centre + unstretched(from + step * code, scale);
    return isWhole ? Math.round(value) : value;
  });
}

/** An array for each chain, with one draw in `stride`: a multiple of the packed stride. */
export function unpack(packed, stride = packed.stride) {
  const [values, length] = [decode(packed), Math.ceil(fit.length / packed.stride)];
  const isKept = (_, place) => (place * packed.stride) % stride === 0;
  return fit.chains.map((_, chain) =>
    values.subarray(chain * length, (chain + 1) * length).filter(isKept),
  );
}

/** A quantity's values at the divergent draws, however the others are thinned. */
export function atDivergences({ draws }) {
  return decode(draws).subarray(fit.chains.length * Math.ceil(fit.length / draws.stride));
}

const variableOf = (name) => name.split(/[[:]|\.(?:real|imag)$/, 1)[0];

function readRows({ names, unlabelled, numbers, texts, notFinite, histograms, draws }) {
  const [table, heights] = [new Float64Array(bytesOf(numbers).buffer), bytesOf(histograms)];
  const width = table.length / names.length;
  const bins = heights.length / names.length;
  return names.map((name, index) => {
    const at = (column) => table[index * width + column];
    return {
      name,
      unlabelled: unlabelled[index] ?? name,
      index,
      variable: variableOf(name),
      mean: at(FIGURES.mean),
      sd: at(FIGURES.sd),
      essBulk: at(FIGURES.essBulk),
      essTail: at(FIGURES.essTail),
      rHat: at(FIGURES.rHat),
      figure: at,
      text: (column) => typeset(texts[index].split(" ")[column]),
      /** How many draws are NaN, and how many infinite. */
      notFinite: notFinite[index] ?? [0, 0],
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

/** A name without the spaces that people type around indices. */
export function tidied(name) {
  return name.trim().replace(/\s*([[,])\s*|\s+(?=])/g, "$1");
}

/** Whether the row's name or its label passes a test. */
export function isCalled(row, test) {
  return test(tidied(row.name)) || test(row.unlabelled);
}

/** The row of that name, or a container's first that has draws. */
export function findRow(typed) {
  const name = tidied(typed);
  const elements = variables.get(variableOf(name)) ?? [];
  if (variables.has(name)) return elements.find((row) => row.draws) ?? elements[0];
  // A label may be a number, and then comes before the element at that index.
  return (
    elements.find((row) => tidied(row.name) === name) ??
    elements.find((row) => row.unlabelled === name)
  );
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
