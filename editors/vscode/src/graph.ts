// Shows a model's graph, as it is after each edit.

import * as vscode from "vscode";
import { fileName } from "./messages.ts";
import { banner, isAbout } from "./notices.ts";
import { Panel } from "./panel.ts";
import type { ResultsNews } from "./protocol.ts";
import { saveText } from "./saving.ts";
import type { Server } from "./server.ts";

export class Graph implements vscode.Disposable {
  private readonly panel = new Panel("stan.graph");
  private readonly listener: vscode.Disposable;
  private shown: { model: vscode.Uri; svg: string } | undefined;

  constructor(private readonly server: Server) {
    this.listener = server.onResults((news) => this.follow(news));
  }

  async show(document: vscode.Uri): Promise<void> {
    const reply = await this.server.execute("stan.showGraph", { uri: document.toString() });
    const model = vscode.Uri.parse(reply.model);
    this.shown = { model, svg: reply.graph };
    void vscode.commands.executeCommand("setContext", "stan.hasGraph", true);
    this.panel.show(
      `Graph of ${fileName(model)}`,
      page(reply.graph, this.server.freshness.warning("svg", model)),
    );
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

  private follow(news: ResultsNews | undefined): void {
    const shown = this.shown;
    if (shown && (!news || isAbout(news, "svg", shown.model))) {
      shown.svg = news?.update?.graph ?? shown.svg;
      this.panel.replace(page(shown.svg, this.server.freshness.warning("svg", shown.model)));
    }
  }
}

function page(svg: string, warning: string): string {
  return `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
  label { display: block; margin-top: 2.5em; }
  body > svg { display: block; margin: 1em auto; border-radius: 6px; }
  label:has(:checked) + svg { max-width: 100%; height: auto; }
</style>
<body>${banner(warning)}<label><input type="checkbox" checked> Shrink to fit</label>${svg}</body>`;
}
