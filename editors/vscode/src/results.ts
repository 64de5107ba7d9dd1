// The last finished run: its report, and its draws until they are saved.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import { fileName } from "./messages.ts";
import { Panel } from "./panel.ts";
import { BUTTONS, type PageMessage, reportPage, reveal } from "./report-page.ts";
import { saveDraws, saveText } from "./saving.ts";

/** A private temporary folder into which one run writes its draws. */
export class Draws implements vscode.Disposable {
  readonly folder = mkdtempSync(path.join(tmpdir(), "stan-ls-draws-"));

  dispose(): void {
    // A cancelled run may still be closing its files.
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

interface Fit {
  model: vscode.Uri;
  report: string;
  draws: Draws;
}

export class Results implements vscode.Disposable {
  private readonly panel = new Panel("stan.results", (message: PageMessage) =>
    this.answer(message),
  );
  private last: Fit | undefined;

  /** Takes over the fit's draws. */
  keep(fit: Fit): void {
    this.last?.draws.dispose();
    this.last = fit;
    void vscode.commands.executeCommand("setContext", "stan.hasResults", true);
    this.show();
  }

  show(): void {
    const { model, report } = this.fit();
    this.panel.show(`Results of ${fileName(model)}`, reportPage(report));
  }

  saveDraws(): Promise<void> {
    const { model, draws } = this.fit();
    return saveDraws(model, vscode.Uri.file(draws.folder));
  }

  saveReport(): Promise<void> {
    const { model, report } = this.fit();
    return saveText(model, "html", report);
  }

  dispose(): void {
    this.last?.draws.dispose();
    this.panel.dispose();
  }

  private answer(message: PageMessage): Thenable<unknown> {
    if ("reveal" in message) {
      return reveal(this.fit().model, message.reveal);
    }
    const [command, ...rest] = BUTTONS[message.press];
    return vscode.commands.executeCommand(command, ...rest);
  }

  private fit(): Fit {
    if (!this.last) {
      throw new Error("There are no results yet. Run a model first.");
    }
    return this.last;
  }
}
