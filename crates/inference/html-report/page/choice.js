// The quantity whose chains are shown, which any part of the page can choose.

import { html } from "./dom.js";
import { fit } from "./fit.js";

export function onChoice(listener) {
  document.addEventListener("stan-choose", (event) => listener(event.detail));
}

export function choose(row) {
  document.dispatchEvent(new CustomEvent("stan-choose", { detail: row }));
  document.getElementById("chains")?.scrollIntoView();
}

export function rowLink(row, text = row.name) {
  if (!fit.hasChains) return html("code", {}, text);
  return html("button", { class: "link name", click: () => choose(row) }, text);
}
