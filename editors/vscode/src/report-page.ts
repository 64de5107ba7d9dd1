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

export type PageMessage = { reveal: Place } | { press: keyof typeof BUTTONS };

const TOOLBAR = `<p id="toolbar" style="text-align: right; margin: 0.75em 0">
  <button>${Object.keys(BUTTONS).join("</button> <button>")}</button>
</p>`;

const MESSENGER = `{
  const editor = acquireVsCodeApi();
  document.addEventListener("stan-reveal", ({ detail }) => editor.postMessage({ reveal: detail }));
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
