// Fits the HTML report into a webview, and follows its links to the model.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

/** Lines and columns start at 1. */
export interface Place {
  file: string;
  line: number;
  column: number;
}

/** Lets the report's one script run, and nothing else. */
export function reportPage(report: string): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-${nonce}'`;
  return report
    .replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`)
    .replace(
      "<script>",
      `<script nonce="${nonce}">
        const editor = acquireVsCodeApi();
        document.addEventListener("stan-reveal", (event) => editor.postMessage(event.detail));
      </script><script nonce="${nonce}">`,
    );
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
