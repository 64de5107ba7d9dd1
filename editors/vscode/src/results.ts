// The last finished run: its report, and its draws until they are saved.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import { fileName } from "./messages.ts";
import { Panel } from "./panel.ts";
import type { AssessmentReply } from "./protocol.ts";
import {
  BUTTONS,
  findingsOf,
  type PageMessage,
  reportPage,
  reveal,
  textPage,
} from "./report-page.ts";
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
  /** What the assessment added, for a page that was opened before it. */
  news?: { findings?: string; skipped?: string };
}

export class Results implements vscode.Disposable {
  private readonly panel = new Panel("stan.results", (message: PageMessage) =>
    this.answer(message),
  );
  private readonly textPanel = new Panel("stan.text");
  private last: Fit | undefined;

  /** Takes over the fit's draws. */
  keep(fit: Fit): void {
    this.last?.draws.dispose();
    this.last = fit;
    void vscode.commands.executeCommand("setContext", "stan.hasResults", true);
    this.show();
  }

  /** Adds the assessment to the fit with these draws, if it is still the last, and keeps the reader's place. */
  amend(draws: Draws, { html, skipped }: AssessmentReply): boolean {
    if (this.last?.draws !== draws) {
      return false;
    }
    this.last.report = html ?? this.last.report;
    this.last.news = html ? { findings: findingsOf(html) } : { skipped };
    this.panel.post(this.last.news);
    return true;
  }

  /** For results without draws. */
  showText(title: string, text: string): void {
    this.textPanel.show(title, textPage(text));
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
    this.textPanel.dispose();
  }

  private answer(message: PageMessage): Thenable<unknown> | undefined {
    if ("isLoaded" in message) {
      this.panel.post(this.fit().news ?? {});
      return;
    }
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
