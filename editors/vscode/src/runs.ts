// Runs models, with progress, cancelling and their printed output.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import type { DataFiles } from "./data.ts";
import { fileName, inform, withoutLinks } from "./messages.ts";
import type { AssessmentReply, RunReply, Task } from "./protocol.ts";
import { Draws, type Results } from "./results.ts";
import type { Server } from "./server.ts";

export class Runs implements vscode.Disposable {
  private readonly output = vscode.window.createOutputChannel("Stan");
  private readonly running = new Map<Draws, vscode.CancellationTokenSource>();
  private readonly listener: vscode.Disposable;
  private hasPrinted = false;

  constructor(
    private readonly server: Server,
    private readonly results: Results,
    private readonly dataFiles: DataFiles,
  ) {
    this.listener = server.onPrint((text) => this.print(text));
  }

  async run(document: vscode.Uri, task: Task = {}): Promise<void> {
    this.output.clear();
    this.hasPrinted = false;
    const draws = new Draws();
    const reply = await this.sample(document, task, draws).catch((error: unknown) => {
      draws.dispose();
      if (!isCancellation(error)) {
        throw error;
      }
    });
    if (!reply) {
      return;
    }
    const model = vscode.Uri.parse(reply.model);
    this.output.appendLine(this.hasPrinted ? `\n${reply.table}` : reply.table);
    if (reply.html) {
      this.results.keep({ model, report: reply.html, task, draws });
      if (reply.isAssessing) {
        void this.awaitAssessment(model, draws);
      }
      return;
    }
    draws.dispose();
    if (!reply.diagnostics.some(({ severity }) => severity === "error")) {
      const subject = task.kind === "optimize" ? "Mode" : "Comparison";
      this.results.showText(`${subject} of ${fileName(model)}`, model, reply.table);
      return;
    }
    const needsData = reply.diagnostics.some(({ code }) => code === "data-missing");
    if (!needsData || (await this.dataFiles.inUse(model)).length > 0) {
      this.explainFailure(model, reply);
    } else if (await this.dataFiles.choose(model, `${fileName(model)} needs a data file to run`)) {
      await this.run(model, task);
    }
  }

  saveDraws(): Promise<void> {
    return this.results.saveDraws((model, task) => this.run(model, task));
  }

  cancel(): void {
    for (const cancellation of this.running.values()) {
      cancellation.cancel();
    }
  }

  dispose(): void {
    for (const draws of this.running.keys()) {
      draws.dispose();
    }
    this.listener.dispose();
    this.output.dispose();
  }

  private async awaitAssessment(model: vscode.Uri, draws: Draws): Promise<void> {
    const reply = await this.server
      .execute("stan.awaitAssessment", { uri: model.toString() })
      .catch((error: Error): AssessmentReply => ({ skipped: error.message }));
    if (this.results.amend(draws, reply)) {
      this.output.appendLine(reply.table ?? reply.skipped ?? "");
    }
  }

  private async sample(model: vscode.Uri, task: Task, draws: Draws): Promise<RunReply> {
    const cancellation = new vscode.CancellationTokenSource();
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: withoutLinks(`Running ${fileName(model)}`),
      cancellable: true,
    };
    this.running.set(draws, cancellation);
    this.announce();
    try {
      return await vscode.window.withProgress(options, (bar, cancelButton) => {
        cancelButton.onCancellationRequested(() => cancellation.cancel());
        let shown = 0;
        return this.server.execute(
          "stan.runModel",
          { ...task, uri: model.toString(), html: true, outputDir: draws.folder },
          {
            cancellation: cancellation.token,
            onProgress: ({ message, percentage = shown }) => {
              bar.report({ message, increment: percentage - shown });
              shown = percentage;
            },
          },
        );
      });
    } finally {
      this.running.delete(draws);
      this.announce();
    }
  }

  private announce(): void {
    void vscode.commands.executeCommand("setContext", "stan.isRunning", this.running.size > 0);
  }

  private print(text: string): void {
    this.output.append(text);
    if (!this.hasPrinted) {
      this.hasPrinted = true;
      this.output.show(true);
    }
  }

  private explainFailure(model: vscode.Uri, reply: RunReply): void {
    const [first, ...others] = reply.diagnostics.filter(({ severity }) => severity === "error");
    const more = others.length > 0 ? ` (and ${others.length} more)` : "";
    // With a button the message would stay, even after the mistake is mended.
    inform("error", `${fileName(model)} cannot run: ${first?.message}${more}`);
    this.output.show(true);
  }
}

function isCancellation(error: unknown): boolean {
  return error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
}
