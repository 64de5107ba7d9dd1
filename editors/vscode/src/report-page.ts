// Fits the HTML report into a webview, with buttons to save it and links to the model.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

/** Lines and columns start at 1. */
interface Place {
  file: string;
  line: number;
  column: number;
}

export type PageMessage = { reveal: Place } | { save: "draws" | "report" };

// VS Code hides the buttons of a tab that is not in focus, so the page has its own.
const BUTTONS = `<p style="text-align: right; margin: 0.75em 0">
  <button id="save-draws">Save draws…</button> <button id="save-report">Save report…</button>
</p>`;

const MESSENGER = `{
  const editor = acquireVsCodeApi();
  document.addEventListener("stan-reveal", ({ detail }) => editor.postMessage({ reveal: detail }));
  for (const save of ["draws", "report"]) {
    document.getElementById("save-" + save).onclick = () => editor.postMessage({ save });
  }
}`;

/** Lets the report's one script run, and ours, and nothing else. */
export function reportPage(report: string): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-${nonce}'`;
  return report
    .replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`)
    .replace("<main>", `<main>${BUTTONS}`)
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
