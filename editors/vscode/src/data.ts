// Shows and chooses the data file of a model.

import path from "node:path";
import * as vscode from "vscode";
import type { CurrentModel } from "./current-model.ts";
import { fileName } from "./messages.ts";
import type { Server } from "./server.ts";

const MOST_FILES_OFFERED = 200;

interface Choice extends vscode.QuickPickItem {
  choose?: () => Promise<unknown>;
}

export class DataFiles implements vscode.Disposable {
  private readonly status = vscode.window.createStatusBarItem(
    "stan.data",
    vscode.StatusBarAlignment.Left,
  );
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly current: CurrentModel,
    private readonly chosenData: vscode.Memento,
  ) {
    this.status.name = "Stan Data File";
    this.status.command = "stan.chooseData";
    this.listeners = vscode.Disposable.from(
      this.status,
      current.onChange(() => this.showStatus()),
      // These arrive when the server starts, and when a data file appears or goes.
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        if (uris.some((uri) => uri.toString() === current.uri?.toString())) {
          void this.showStatus();
        }
      }),
    );
  }

  dispose(): void {
    this.listeners.dispose();
  }

  async choose(model: vscode.Uri): Promise<void> {
    const choice = await vscode.window.showQuickPick(this.choices(model), {
      placeHolder: `The data for ${fileName(model)}`,
    });
    await choice?.choose?.();
    await this.showStatus();
  }

  private async choices(model: vscode.Uri): Promise<Choice[]> {
    const uri = model.toString();
    const { data } = await this.server.execute("stan.setData", { uri });
    const files = (await filesNear(model)).map((file) => ({
      label: `$(file) ${path.relative(path.dirname(model.fsPath), file.fsPath)}`,
      description: file.fsPath === data ? "in use" : "",
      choose: () => this.set(model, file.toString()),
    }));
    const others: Choice[] = [
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      { label: "$(folder-opened) Browse…", choose: () => this.browse(model) },
    ];
    if (this.chosenData.get(model.toString())) {
      others.push({
        label: "$(discard) Use the usual file",
        description: "the one that stan-ls.toml names, or that is named after the model",
        choose: () => this.set(model, null),
      });
    }
    if (data === null) {
      others.push({
        label: "$(new-file) Write a data file to fill in",
        choose: () => this.server.execute("stan.writeDataSkeleton", { uri }),
      });
    }
    return [...files, ...others];
  }

  private async browse(model: vscode.Uri): Promise<void> {
    const [file] =
      (await vscode.window.showOpenDialog({
        title: `The data for ${fileName(model)}`,
        filters: { "JSON or R dump": ["json", "R", "r"], "All files": ["*"] },
      })) ?? [];
    if (file) {
      await this.set(model, file.toString());
    }
  }

  private async set(model: vscode.Uri, data: string | null): Promise<void> {
    await this.server.execute("stan.setData", { uri: model.toString(), data });
    await this.chosenData.update(model.toString(), data ?? undefined);
  }

  async showStatus(): Promise<void> {
    const model = this.current.uri;
    const reply =
      model &&
      (await this.server.execute("stan.setData", { uri: model.toString() }).catch(() => {}));
    if (model !== this.current.uri) {
      return;
    }
    if (!model || !reply) {
      return this.status.hide();
    }
    this.status.text = `$(database) ${reply.data ? path.basename(reply.data) : "No data file"}`;
    this.status.tooltip = `Choose the data file of ${fileName(model)}`;
    this.status.show();
  }
}

async function filesNear(model: vscode.Uri): Promise<vscode.Uri[]> {
  if (model.scheme !== "file") {
    return [];
  }
  const files = await vscode.workspace.findFiles(
    new vscode.RelativePattern(vscode.Uri.joinPath(model, ".."), "**/*.{json,data.R}"),
    "**/{.*,node_modules,renv}/**",
    MOST_FILES_OFFERED,
  );
  return files.sort((first, second) => first.path.localeCompare(second.path));
}
