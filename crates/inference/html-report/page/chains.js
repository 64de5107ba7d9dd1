// The chains of the chosen quantity.

import {
  autocorrelationPlot,
  densityPlot,
  leftOut,
  rankPlot,
  tracePlot,
  whyUnplotted,
} from "./chain-plots.js";
import { onChoice } from "./choice.js";
import { chainEntries, controls, legend, rowPicker, stepButton } from "./controls.js";
import { figure, html, note } from "./dom.js";
import { divergences, FIGURES, fit, highest, mixesPoorly, modelRows, rows } from "./fit.js";

function chainFigures(row) {
  const obstacle = whyUnplotted(row);
  if (obstacle) return [note(obstacle)];
  const [mean, sd, rHat, ess] = ["mean", "sd", "rHat", "essBulk"].map((it) =>
    row.text(FIGURES[it]),
  );
  const summary = `mean ${mean}, sd ${sd}, R-hat ${rHat}, bulk ESS ${ess}`;
  const facts = [summary, leftOut(row)].filter(Boolean).join("; ");
  const name = html("code", {}, row.name);
  return [
    figure(["Trace of ", name], facts, (width) => tracePlot(row, width, 190), "wide"),
    figure("Density", "the chains should agree", (width) => densityPlot(row, width, 190)),
    figure("Ranks", "each chain should be level", (width) => rankPlot(row, width, 190)),
    figure("Autocorrelation", "by lag", (width) => autocorrelationPlot(row, width, 190)),
  ];
}

export function chainExplorer() {
  const figures = html("div", { class: "figures" });
  let shown;
  const steps = [-1, 1].map((step) => stepButton(step, true, () => show(rows[shown.index + step])));
  const show = (row) => {
    shown = row;
    steps[0].disabled = row.index === 0;
    steps[1].disabled = row.index === rows.length - 1;
    figures.replaceChildren(...chainFigures(row));
  };
  const varying = modelRows.find((row) => row.sd > 0);
  const first = highest(modelRows.filter(mixesPoorly), (row) => row.rHat) ?? varying ?? rows[0];
  if (!first || !fit.hasChains) return [];
  show(first);
  onChoice(show);
  const entries = [...chainEntries(), ...(divergences ? [["bad", "divergence"]] : [])];
  return [
    controls(rowPicker("chain-names", "Choose a quantity", show), steps, legend(entries)),
    figures,
  ];
}
