// Fits the HTML report into a webview, with buttons to save it and links to the model.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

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
  addEventListener("message", ({ data }) => document.dispatchEvent(new CustomEvent("stan-assessed", { detail: data })));
  addEventListener("load", () => editor.postMessage({ isLoaded: true }));
  for (const button of document.querySelectorAll("#toolbar button")) {
    button.onclick = () => editor.postMessage({ press: button.textContent });
  }
}`;

/** Lets the report's one script run, and ours, and nothing else. */
export function reportPage(report: string): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-${nonce}'`;
  return report
    .replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`)
    .replace("<main>", `<main>${TOOLBAR}`)
    .replace("<script>", `<script nonce="${nonce}">${MESSENGER}</script><script nonce="${nonce}">`);
}

/** The part of a report that an assessment changes. */
export function findingsOf(report: string): string | undefined {
  return report.match(/id="findings">([^<]*)</)?.[1];
}

export function textPage(text: string): string {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<body><pre style="font-family: var(--vscode-editor-font-family)">${escaped}</pre></body>`;
}

export async function reveal(model: vscode.Uri, { file, line, column }: Place): Promise<void> {
  const uri = model.scheme === "file" ? vscode.Uri.file(file) : model;
  const position = new vscode.Position(line - 1, column - 1);
  const showing = vscode.window.visibleTextEditors.find(
    ({ document }) => document.uri.toString() === uri.toString(),
  );
  await vscode.window.showTextDocument(uri, {
    viewColumn: showing?.viewColumn ?? vscode.ViewColumn.One,
    selection: new vscode.Range(position, position),
  });
}
