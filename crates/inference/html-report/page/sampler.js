// How the sampler fared in each chain: its statistics and the energy plot.

import { controls, legend, pager } from "./controls.js";
import { figure, html, note } from "./dom.js";
import { chainColour, fit, unpack } from "./fit.js";
import { count, fixed } from "./format.js";
import { Plot } from "./plot.js";
import { bulk, density, mean, pooled } from "./statistics.js";

const ENERGY_PLOTS_IN_A_PAGE = 16;

function energies() {
  if (!fit.sampler.energy) return [];
  const changesByChain = unpack(fit.sampler.energyChange);
  return unpack(fit.sampler.energy).map((levels, chain) => {
    const centre = mean(levels);
    const centred = levels.map((level) => level - centre);
    const changes = changesByChain[chain].filter(Number.isFinite);
    return { centred, changes };
  });
}

function energyPlot({ centred, changes }, range, width) {
  const curves = [centred, changes].map((values) => density(values, range));
  const y = { range: [0, Math.max(...curves.flat().map(([, height]) => height))], isBare: true };
  const plot = new Plot({ width, height: 135, x: { range }, y, label: "Energy" });
  ["chain-7", "accent"].forEach((colour, place) => {
    plot.area(curves[place], colour);
    plot.line(curves[place], `curve ${colour}`);
  });
  return plot.element;
}

function energyFigures(chains) {
  const range = bulk(pooled(chains.flatMap(({ centred, changes }) => [centred, changes])));
  const small = ([chain, energy]) =>
    figure(`Energy in chain ${fit.chains[chain].id}`, "", (width) =>
      energyPlot(energy, range, width),
    );
  const holder = html("div", { class: "figures multiples" });
  const pages = pager((page) => holder.replaceChildren(...page.map(small)));
  pages.show([...chains.entries()], ENERGY_PLOTS_IN_A_PAGE);
  return [
    controls(
      legend([
        ["chain-7", "energy, centred"],
        ["accent", "change between draws"],
      ]),
      pages.element,
    ),
    holder,
    note(
      "Where the changes are much narrower than the energy itself (E-BFMI below ",
      `${fit.good.eBfmi}), the sampler is slow to reach the posterior's tails.`,
    ),
  ];
}

function chainRow(chain, place) {
  const bfmi = chain.eBfmi ?? NaN;
  const cell = (text, tone) => html("td", { class: tone }, text);
  return html(
    "tr",
    {},
    cell([html("span", { class: chainColour(place) }, "● "), String(chain.id)]),
    cell(count(chain.divergences), chain.divergences > 0 && "bad"),
    cell(chain.stepSize ?? "–"),
    cell(fixed(chain.acceptance, 2)),
    cell(fixed(chain.steps, 1)),
    cell(count(chain.deepest)),
    cell(fixed(bfmi, 2), bfmi < fit.good.eBfmi && "caution"),
  );
}

export function samplerDetails() {
  if (!fit.chains.some((chain) => chain.stepSize)) return [];
  const energy = energies();
  const labels = [
    "chain",
    "divergences",
    "step size",
    "acceptance",
    "steps a draw",
    "deepest tree",
  ];
  const head = html(
    "tr",
    {},
    [...labels, "E-BFMI"].map((label) => html("th", {}, label)),
  );
  const body = fit.chains.map(chainRow);
  const table = html("table", {}, html("thead", {}, head), html("tbody", {}, body));
  const figures = fit.chains[0].eBfmi > 0 ? energyFigures(energy) : [];
  return [html("div", { class: "scroller" }, table), ...figures];
}
