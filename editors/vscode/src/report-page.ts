// Fits the HTML report into a webview, with buttons to save it and links to the model.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Hosts } from "./hosts.ts";
import { banner, escapeHtml } from "./notices.ts";

/** Lines and columns start at 1. */
interface Place {
  file: string;
  line: number;
  column: number;
}

/** VS Code hides the buttons of a tab that is not in focus, so the page has its own. */
export const BUTTONS = {
  "Run settings": ["workbench.action.openSettings", "stan.run."],
  "Save draws…": ["stan.saveDraws"],
  "Save report…": ["stan.saveReport"],
} satisfies Record<string, [command: string, ...string[]]>;

export type PageMessage = { reveal: Place } | { press: keyof typeof BUTTONS } | { isLoaded: true };

const TOOLBAR = `<p id="toolbar" style="text-align: right; margin: 0.75em 0">
  <button>${Object.keys(BUTTONS).join("</button> <button>")}</button>
</p>`;

const MESSENGER = `{
  const editor = acquireVsCodeApi();
  document.addEventListener("stan-reveal", ({ detail }) => editor.postMessage({ reveal: detail }));
  addEventListener("message", ({ data }) => {
    if ("warning" in data) document.getElementById("outdated").textContent = data.warning;
    else document.dispatchEvent(new CustomEvent("stan-assessed", { detail: data }));
  });
  // A live page takes over the reader's choices from the page that it replaces.
  const choices = (document.getElementById("moved") && editor.getState()) || {};
  const controls = (part) => [...(part?.querySelectorAll("input, select") ?? [])];
  editor.setState(choices);
  for (const type of ["input", "change"]) {
    document.addEventListener(type, ({ target }) => {
      const part = target.parentElement?.closest("[id]");
      const index = controls(part).indexOf(target);
      choices[part?.id + index] = [part?.id, index, type, target.value, target.checked];
      editor.setState(choices);
    }, true);
  }
  addEventListener("load", () => {
    for (const [id, index, type, value, checked] of Object.values(choices)) {
      const control = controls(document.getElementById(id))[index];
      if (!control || control.options && ![...control.options].some((it) => it.value === value)) continue;
      Object.assign(control, { value, checked });
      for (const sent of new Set(["input", type])) control.dispatchEvent(new Event(sent));
    }
  });
  addEventListener("load", () => editor.postMessage({ isLoaded: true }));
  for (const button of document.querySelectorAll("#toolbar button")) {
    button.onclick = () => editor.postMessage({ press: button.textContent });
  }
}`;

/** Lets the report's one script run, and ours, and nothing else. */
export function reportPage(report: string, warning: string, note = ""): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-${nonce}'`;
  return report
    .replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`)
    .replace("<main>", () => `${banner(warning)}<main>${TOOLBAR}${note}`)
    .replace("<script>", `<script nonce="${nonce}">${MESSENGER}</script><script nonce="${nonce}">`);
}

/** The part of a report that an assessment changes. */
export function findingsOf(report: string): string | undefined {
  return report.match(/id="findings">([^<]*)</)?.[1];
}

export function textPage(text: string, warning: string): string {
  return `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<body>${banner(warning)}<pre style="margin-top: 2.5em; font-family: var(--vscode-editor-font-family)">${escapeHtml(text)}</pre></body>`;
}

export async function reveal(model: vscode.Uri, place: Place, hosts: Hosts): Promise<void> {
  const file = model.scheme === "file" ? vscode.Uri.file(place.file) : model;
  // A program in a notebook's cell counts its own lines.
  const start = hosts.locate(file);
  const uri = start?.uri ?? file;
  const line = (start?.range.start.line ?? 0) + place.line;
  const position = new vscode.Position(line - 1, place.column - 1);
  const showing = vscode.window.visibleTextEditors.find(
    ({ document }) => document.uri.toString() === uri.toString(),
  );
  await vscode.window.showTextDocument(uri, {
    viewColumn: showing?.viewColumn ?? vscode.ViewColumn.One,
    selection: new vscode.Range(position, position),
  });
}
