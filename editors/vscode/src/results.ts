// The last finished run: its report, and its draws until they are saved.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import { fileName } from "./messages.ts";
import { isAbout, movedNote } from "./notices.ts";
import { Panel } from "./panel.ts";
import type { AssessmentReply, ResultsNews, Task } from "./protocol.ts";
import {
  BUTTONS,
  findingsOf,
  type PageMessage,
  reportPage,
  reveal,
  textPage,
} from "./report-page.ts";
import { saveDraws, saveText } from "./saving.ts";
import type { Server } from "./server.ts";

/** A private temporary folder into which one run writes its draws. */
export class Draws implements vscode.Disposable {
  readonly folder = mkdtempSync(path.join(tmpdir(), "stan-ls-draws-"));
  private holders = 1;

  /** Keeps the files for the work, even if a newer run replaces them meanwhile. */
  use(work: (folder: vscode.Uri) => Promise<void>): Promise<void> {
    this.holders += 1;
    return work(vscode.Uri.file(this.folder)).finally(() => this.dispose());
  }

  dispose(): void {
    this.holders -= 1;
    if (this.holders <= 0) {
      // A cancelled run may still be closing its files.
      rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}

interface Fit {
  model: vscode.Uri;
  report: string;
  /** What gives these results again. */
  task: Task;
  /** A live run has none, since it writes no files. */
  draws?: Draws;
  note?: string;
  /** What the assessment added, for a page that was opened before it. */
  news?: { findings?: string; skipped?: string };
}

export class Results implements vscode.Disposable {
  private readonly panel = new Panel("stan.results", (message: PageMessage) =>
    this.answer(message),
  );
  private readonly textPanel = new Panel("stan.text");
  private readonly listener: vscode.Disposable;
  private last: Fit | undefined;
  private table: { model: vscode.Uri; text: string } | undefined;

  constructor(private readonly server: Server) {
    this.listener = server.onResults((news) => this.follow(news));
  }

  /** Takes over the fit's draws. */
  keep(fit: Fit): void {
    this.last?.draws?.dispose();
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
  showText(title: string, model: vscode.Uri, text: string): void {
    this.table = { model, text };
    const warning = this.server.freshness.warning("table", model);
    this.textPanel.show(title, textPage(text, warning));
  }

  show(): void {
    this.panel.show(`Results of ${fileName(this.fit().model)}`, this.page());
  }

  /** A live run is repeated with its seed, which gives the same draws. */
  async saveDraws(run: (model: vscode.Uri, task: Task) => Promise<void>): Promise<void> {
    if (!this.fit().draws) {
      if (this.warning()) {
        throw new Error(
          "These live results are out of date, and have no draws. Run the model first.",
        );
      }
      await run(this.fit().model, this.fit().task);
    }
    const { model, draws } = this.fit();
    await draws?.use((folder) => saveDraws(model, folder));
  }

  saveReport(): Promise<void> {
    const { model, report } = this.fit();
    return saveText(model, "html", report);
  }

  dispose(): void {
    this.last?.draws?.dispose();
    this.listener.dispose();
    this.panel.dispose();
    this.textPanel.dispose();
  }

  private answer(message: PageMessage): Thenable<unknown> | undefined {
    if ("isLoaded" in message) {
      this.panel.post(this.fit().news ?? {});
      this.panel.post({ warning: this.warning() });
      return;
    }
    if ("reveal" in message) {
      return reveal(this.fit().model, message.reveal, this.server.hosts);
    }
    const [command, ...rest] = BUTTONS[message.press];
    return vscode.commands.executeCommand(command, ...rest);
  }

  private follow(news: ResultsNews | undefined): void {
    const { last, table } = this;
    if (last && news?.update?.html && isAbout(news, "run", last.model)) {
      const { html, moved = null, seed } = news.update;
      last.draws?.dispose();
      const kind = last.task.kind === "assess" ? undefined : last.task.kind;
      const task = { ...last.task, kind, seed };
      this.last = { model: last.model, report: html, task, note: movedNote(moved) };
      this.panel.replace(this.page());
    } else if (last) {
      this.panel.post({ warning: this.warning() });
    }
    if (table && (!news || isAbout(news, "table", table.model))) {
      const warning = this.server.freshness.warning("table", table.model);
      this.textPanel.replace(textPage(table.text, warning));
    }
  }

  private warning(): string {
    return this.server.freshness.warning("run", this.fit().model);
  }

  private page(): string {
    return reportPage(this.fit().report, this.warning(), this.fit().note);
  }

  private fit(): Fit {
    if (!this.last) {
      throw new Error("There are no results yet. Run a model first.");
    }
    return this.last;
  }
}
