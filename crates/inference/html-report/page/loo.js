// PSIS-LOO and the Pareto k of each observation.

import { figure, html, note, tile } from "./dom.js";
import { fit } from "./fit.js";
import { count, fixed } from "./format.js";
import { Plot, padded } from "./plot.js";
import { extent, pooled } from "./statistics.js";

const MOST_NAMED_OBSERVATIONS = 10;

function paretoPlot(points, width) {
  const { observations, reliableK } = fit.loo;
  const [least, most] = extent(pooled([points.map(({ k }) => k), [0, 1]]));
  const x = { range: padded([1, observations], 0.02), isWhole: true };
  const y = { range: padded([least, most]) };
  const plot = new Plot({ width, height: 220, x, y, label: "Pareto k by observation" });
  plot.horizontal(reliableK, "guide");
  for (const { place, name, k } of points) {
    const colour = k > reliableK ? "bad" : "accent";
    plot.dots([[place, Math.min(k, most)]], `dots ${colour}`, `${name}: k = ${fixed(k, 2)}`);
  }
  return plot.element;
}

export function leaveOneOut() {
  if (!fit.loo) return [];
  const { elpd, standardError, parameters, reliableK, observations, unreliable } = fit.loo;
  const points = fit.loo.worstFirst.map(([place, name, k]) => {
    return { place, name, k: k === "Inf" ? Infinity : Number(k) };
  });
  const worst = points.slice(0, Math.min(unreliable, MOST_NAMED_OBSERVATIONS));
  const threshold = fixed(reliableK, 2);
  const shown = points.length < observations ? `; the ${count(points.length)} highest` : "";
  const hint = `by observation${shown}; above ${threshold} the estimate is unreliable`;
  return [
    html("h2", {}, "Leave-one-out cross-validation"),
    html(
      "div",
      { class: "tiles" },
      tile(`${fixed(elpd, 1)} ± ${fixed(standardError, 1)}`, "elpd_loo and its standard error"),
      tile(fixed(parameters, 1), "p_loo, the effective number of parameters"),
      tile(
        `${count(unreliable)} of ${count(observations)}`,
        `observations with Pareto k above ${threshold}`,
        unreliable > 0 ? "bad" : "",
      ),
    ),
    figure("Pareto k", hint, (width) => paretoPlot(points, width)),
    unreliable > 0 &&
      note("Highest: ", worst.map(({ name, k }) => `${name} (${fixed(k, 2)})`).join(", ")),
  ];
}
