// The model's replicates against the data, and its priors beside the posterior.

import {
  calibrationPlot,
  densityOverlay,
  frequencyPlot,
  pitPlot,
  predictionPlot,
  priorAndPosterior,
} from "./check-plots.js";
import { controls, legend, pager } from "./controls.js";
import { figure, html, note } from "./dom.js";
import { fit } from "./fit.js";
import { count } from "./format.js";
import { sentence } from "./overview.js";

const PREDICTIONS_IN_A_PAGE = 6;
const PRIORS_IN_A_PAGE = 12;

function phrases(...parts) {
  return parts.filter(Boolean).join("; ");
}

function distributionFigure(outcome) {
  const { kind, width, isCut } = outcome.distribution;
  if (kind === "densities") {
    const { draw, isLog } = densityOverlay(outcome);
    return figure("Densities", phrases("a line for each data set", isLog && "log scale"), draw);
  }
  const hint = phrases(
    width > 1 && `in bins of ${count(width)}`,
    kind === "rootogram" && "square root scale",
    isCut && "the end bars take in what lies beyond",
  );
  return figure(kind === "bars" ? "Frequencies" : "Rootogram", hint, (room) =>
    frequencyPlot(outcome, room),
  );
}

function predictionFigure({ name }, predictions) {
  const { title, groups, sizes, places } = predictions;
  const relation = groups ? "by" : "against";
  const heading = title ? [`${relation} `, html("code", {}, title)] : ["in the data's order"];
  const label = `${name} ${title ? `${relation} ${title}` : heading[0]}`;
  const hint = phrases(
    sizes.some((size) => size > 1) && (places ? "means in bins" : "means"),
    groups > sizes.length && `the first ${count(sizes.length)} of ${count(groups)}`,
  );
  const draw = (width) => predictionPlot(predictions, width, label);
  return figure([html("code", {}, name), " ", ...heading], hint, draw);
}

function checkTable({ checks }) {
  const line = (tag, cells, tone) =>
    html(
      "tr",
      { class: tone },
      cells.map((cell) => html(tag, {}, cell)),
    );
  const lines = checks.map(([title, observed, expected, fails]) =>
    line("td", [sentence(title), observed, expected, fails && "misses"], fails && "caution"),
  );
  const head = html("thead", {}, line("th", ["check", "data", "90% of replicates", ""]));
  const misses = checks.filter(([, , , fails]) => fails).length;
  return html(
    "details",
    { open: misses > 0 },
    html("summary", {}, `Checks: ${count(misses)} of ${count(checks.length)} miss`),
    html("div", { class: "scroller" }, html("table", {}, head, html("tbody", {}, lines))),
  );
}

/** A heading with its legend, and the figures a page at a time. */
function paged(heading, entries, figures, size, kind) {
  const holder = html("div", { class: `figures ${kind}` });
  const pages = pager((page) => holder.replaceChildren(...page.map((make) => make())));
  pages.show(figures, size);
  return [controls(html("h3", {}, heading), legend(entries), pages.element), holder];
}

function outcomeParts(outcome) {
  const { name, size, plotted, distribution, calibration, pit, intervals, checks } = outcome;
  const whole = (title, hint, plot) => () => figure(title, hint, (width) => plot(outcome, width));
  const figures = [
    distribution && (() => distributionFigure(outcome)),
    calibration && whole("Calibration", "share of ones by predicted chance", calibrationPlot),
    pit && whole("LOO-PIT", "excess over uniform; should stay in the band", pitPlot),
    ...intervals.map((predictions) => () => predictionFigure(outcome, predictions)),
  ].filter(Boolean);
  const data = intervals[0].observed ? [["observed", "data"]] : [];
  const entries = [...data, ["predicted", "replicates, with 50% and 90% intervals"]];
  return [
    ...paged(html("code", {}, name), entries, figures, PREDICTIONS_IN_A_PAGE, "thirds"),
    plotted < size && note(`The plots show a random ${count(plotted)} of ${count(size)} values.`),
    checks.length > 0 && checkTable(outcome),
  ];
}

function priorParts(priors) {
  const figures = priors.map((parameter) => () => {
    const { draw, isLog } = priorAndPosterior(parameter);
    const { name, influence } = parameter;
    const hint = phrases(influence && influence !== "slight" && influence, isLog && "log scale");
    return figure(html("code", {}, name), hint, draw);
  });
  const entries = [
    ["chain-7", "prior"],
    ["accent", "posterior, scaled to the same height"],
  ];
  return paged("Prior and posterior", entries, figures, PRIORS_IN_A_PAGE, "multiples");
}

export function modelChecks() {
  const { verdict, outcomes = [], priors = [], omissions = [] } = fit.checks ?? {};
  if (outcomes.length + priors.length + omissions.length === 0) return [];
  return [
    html("h2", {}, verdict === null ? "What the prior predicts" : "The model against the data"),
    ...outcomes.flatMap(outcomeParts),
    ...(priors.length > 0 ? priorParts(priors) : []),
    ...omissions.map((omission) => note(sentence(omission))),
  ];
}
