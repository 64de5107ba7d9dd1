// Shows a model's graph, and redraws it when the model is saved.

import * as vscode from "vscode";
import { fileName } from "./messages.ts";
import { Panel } from "./panel.ts";
import { saveText } from "./saving.ts";
import type { Server } from "./server.ts";

export class Graph implements vscode.Disposable {
  private readonly panel = new Panel("stan.graph");
  private readonly listener = vscode.workspace.onDidSaveTextDocument(() => this.redraw());
  private shown: { model: vscode.Uri; svg: string } | undefined;

  constructor(private readonly server: Server) {}

  async show(model: vscode.Uri): Promise<void> {
    this.shown = { model, svg: await this.draw(model) };
    void vscode.commands.executeCommand("setContext", "stan.hasGraph", true);
    this.panel.show(`Graph of ${fileName(model)}`, page(this.shown.svg));
  }

  save(): Promise<void> {
    if (!this.shown) {
      throw new Error("There is no graph yet. Show one first.");
    }
    return saveText(this.shown.model, "svg", this.shown.svg);
  }

  dispose(): void {
    this.listener.dispose();
    this.panel.dispose();
  }

  private async draw(model: vscode.Uri): Promise<string> {
    return (await this.server.execute("stan.showGraph", { uri: model.toString() })).graph;
  }

  private async redraw(): Promise<void> {
    const shown = this.shown;
    if (shown && this.panel.isOpen) {
      // A model with errors keeps its last graph.
      shown.svg = await this.draw(shown.model).catch(() => shown.svg);
      if (shown === this.shown) {
        this.panel.replace(page(shown.svg));
      }
    }
  }
}

function page(svg: string): string {
  return `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
  label { display: block; margin-top: 1em; }
  body > svg { display: block; margin: 1em auto; border-radius: 6px; }
  label:has(:checked) + svg { max-width: 100%; height: auto; }
</style>
<body><label><input type="checkbox" checked> Shrink to fit</label>${svg}</body>`;
}
