// Fills the sections, and hides those that have nothing to show.

import { chainExplorer } from "./chains.js";
import { modelChecks } from "./checks.js";
import { fit } from "./fit.js";
import { intervalExplorer } from "./intervals.js";
import { leaveOneOut } from "./loo.js";
import { overview } from "./overview.js";
import { pairsExplorer } from "./pairs.js";
import { samplerDetails } from "./sampler.js";
import { summaryTable } from "./table.js";

/** Those that an assessment changes. */
const FINDINGS = { warnings: overview, checks: modelChecks, loo: leaveOneOut };
const SECTIONS = {
  table: summaryTable,
  chains: chainExplorer,
  intervals: intervalExplorer,
  pairs: pairsExplorer,
  sampler: samplerDetails,
};

function showSection(id, isShown) {
  document.getElementById(id).hidden = !isShown;
  document.querySelector(`nav a[href="#${id}"]`).hidden = !isShown;
}

function fillSections(sections, how) {
  for (const [id, build] of Object.entries(sections)) {
    const parts = build().filter(Boolean);
    document.getElementById(id)[how](...parts);
    showSection(id, parts.length > 0);
  }
}

document.title = `${fit.title} – Stan report`;
document.getElementById("title").textContent = fit.title + (fit.data ? ` with ${fit.data}` : "");
fillSections(FINDINGS, "replaceChildren");
fillSections(SECTIONS, "append");
showSection("graph", document.querySelector("#graph svg") !== null);
// An editor sends the assessment that follows a run, and the reader keeps their place.
document.addEventListener("stan-assessed", ({ detail: { findings, skipped } }) => {
  if (!findings && !skipped) return;
  Object.assign(fit, findings ? JSON.parse(findings) : { checks: { absence: skipped } });
  fillSections(FINDINGS, "replaceChildren");
});
document
  .querySelector("footer")
  .append(
    fit.seconds === null ? "" : `Sampled in ${fit.seconds} s. `,
    fit.seed === null ? "" : `Seed ${fit.seed}. `,
    `Written by stan-ls ${fit.version}.`,
  );
