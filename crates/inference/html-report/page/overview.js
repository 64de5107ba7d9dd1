// The top of the page: how the run went, and its warnings.

import { rowLink } from "./choice.js";
import { html, note, tile } from "./dom.js";
import {
  divergences,
  essTone,
  FIGURES,
  findRow,
  fit,
  highest,
  modelRows,
  rHatTone,
} from "./fit.js";
import { count, fixed, plural } from "./format.js";

const MOST_OPEN_WARNINGS = 5;
/** In shorter chains ESS has no estimate, so that nothing would warn. */
const FEWEST_CHECKED = 8;
const TOO_FEW = "The chains are too short to be checked, so do not rely on these results.";

function tiles() {
  const worst = highest(modelRows, (row) => row.rHat);
  const sizeTile = (key, label) => {
    const row = highest(modelRows, (row) => -row[key]);
    return (
      row &&
      tile(row.text(FIGURES[key]), [`lowest ${label} ESS, `, rowLink(row)], essTone(row[key]))
    );
  };
  const draws = `draws${fit.warmup ? `, ${count(fit.warmup)} warm-up` : ""}`;
  const share = divergences / (fit.chains.length * fit.length);
  const diverged = divergences ? `divergent, ${fixed(100 * share, 2)}% of draws` : "divergences";
  return html(
    "div",
    { class: "tiles" },
    fit.hasChains
      ? tile(`${fit.chains.length} × ${count(fit.length)}`, draws)
      : tile(count(fit.chains.length * fit.length), `draws ${fit.origin}`, "caution"),
    fit.paretoK &&
      tile(fit.paretoK.value, "Pareto k of the approximation", fit.paretoK.isHigh ? "bad" : ""),
    fit.sampler.divergent && tile(count(divergences), diverged, divergences ? "bad" : ""),
    worst &&
      tile(worst.text(FIGURES.rHat), ["highest R-hat, ", rowLink(worst)], rHatTone(worst.rHat)),
    sizeTile("essBulk", "bulk"),
    sizeTile("essTail", "tail"),
  );
}

/** What a message has between backticks is code, and a link where it names a quantity. */
export function sentence(text) {
  const capitalised = text.replace(/^[a-z]/, (letter) => letter.toUpperCase());
  return capitalised.split("`").map((part, place) => {
    if (place % 2 === 0) return part;
    const row = findRow(part);
    return row ? rowLink(row, part) : html("code", {}, part);
  });
}

function placeOf({ file, line, column, excerpt }) {
  const detail = { file, line, column };
  const click = () => document.dispatchEvent(new CustomEvent("stan-reveal", { detail }));
  const label = `${file.split(/[/\\]/).at(-1)}:${line}`;
  const button = html("button", { class: "link", title: file, click }, label);
  return html("p", { class: "place" }, button, html("code", {}, excerpt));
}

function finding(warning) {
  return html(
    "div",
    { class: `finding ${warning.severity}` },
    html("code", { class: "code" }, warning.code),
    html("p", { class: "message" }, sentence(warning.message)),
    warning.excerpt !== null && placeOf(warning),
    warning.help && html("p", {}, sentence(warning.help), "."),
  );
}

function verdict() {
  const { verdict, absence } = fit.checks ?? {};
  const lines = verdict?.split("\n").map((line) => html("p", {}, sentence(line)));
  if (lines) return html("div", { class: "finding hint verdict" }, lines);
  return absence && note(sentence(absence));
}

export function overview() {
  const areUnchecked = fit.hasChains && fit.length < FEWEST_CHECKED;
  const findings = fit.warnings.map(finding);
  const folded = findings.splice(MOST_OPEN_WARNINGS);
  const unlisted = fit.warningCount - fit.warnings.length;
  const more = html("summary", {}, plural(folded.length + unlisted, "more warning"));
  const rest = unlisted > 0 && note(`${count(unlisted)} are not listed.`);
  return [
    tiles(),
    ...findings,
    folded.length > 0 && html("details", {}, more, folded, rest),
    areUnchecked && html("div", { class: "finding" }, TOO_FEW),
    findings.length === 0 &&
      !areUnchecked &&
      html("div", { class: "finding clear" }, "No warnings."),
    verdict(),
  ];
}
