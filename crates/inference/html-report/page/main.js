// Fills the sections, and drops those that have nothing to show.

import { chainExplorer } from "./chains.js";
import { fit } from "./fit.js";
import { rounded } from "./format.js";
import { intervalExplorer } from "./intervals.js";
import { leaveOneOut } from "./loo.js";
import { overview } from "./overview.js";
import { pairsExplorer } from "./pairs.js";
import { samplerDetails } from "./sampler.js";
import { summaryTable } from "./table.js";

const SECTIONS = {
  warnings: overview,
  table: summaryTable,
  chains: chainExplorer,
  intervals: intervalExplorer,
  pairs: pairsExplorer,
  sampler: samplerDetails,
  loo: leaveOneOut,
};

function dropSection(id) {
  document.getElementById(id).remove();
  document.querySelector(`nav a[href="#${id}"]`).remove();
}

document.title = `${fit.title} – Stan report`;
document.getElementById("title").textContent = fit.title + (fit.data ? ` with ${fit.data}` : "");
for (const [id, build] of Object.entries(SECTIONS)) {
  const parts = build().filter(Boolean);
  if (parts.length > 0) document.getElementById(id).append(...parts);
  else dropSection(id);
}
if (!document.querySelector("#graph svg")) dropSection("graph");
document
  .querySelector("footer")
  .append(
    fit.seconds === null ? "" : `Sampled in ${rounded(fit.seconds, 10 * fit.seconds)} s. `,
    fit.seed === null ? "" : `Seed ${fit.seed}. `,
    `Written by stan-ls ${fit.version}.`,
  );
