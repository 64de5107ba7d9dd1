// Shows and chooses the data files of a model.

import path from "node:path";
import * as vscode from "vscode";
import type { CurrentModel } from "./current-model.ts";
import { fileName } from "./messages.ts";
import type { DataNews } from "./protocol.ts";
import type { Server } from "./server.ts";

const MOST_FILES_OFFERED = 200;
const TABLE_ENDINGS = ["csv", "CSV", "tsv", "tab", "xlsx", "xlsm", "xls", "ods"];
const TABLES = TABLE_ENDINGS.map((ending) => `*.${ending}`).join(",");
/** R dumps end like R scripts, so only those whose name or folder suggests data are offered. */
const DATA_FILES = `**/{${TABLES},*.json,*.Rdump,*.rdump,*data*.R,*dump*.R,data/*.R}`;
/** The last two are the locks of open workbooks, and the records that lie beside saved draws. */
const OTHER_FILES = "**/{.*/**,node_modules/**,renv/**,~$*,*_config.json}";

interface Choice extends vscode.QuickPickItem {
  /** Answers whether the model now has data that is ready to use. */
  choose?: () => Promise<boolean>;
}

export class DataFiles implements vscode.Disposable {
  private readonly status = vscode.window.createStatusBarItem(
    "stan.data",
    vscode.StatusBarAlignment.Left,
  );
  private readonly listeners: vscode.Disposable;
  /** The server's last word on each open document. */
  private readonly told = new Map<string, DataNews>();

  constructor(
    private readonly server: Server,
    private readonly current: CurrentModel,
  ) {
    this.status.name = "Stan Data File";
    this.status.command = "stan.chooseData";
    this.listeners = vscode.Disposable.from(
      this.status,
      current.onChange(() => this.showStatus()),
      server.onData((news) => {
        this.told.set(vscode.Uri.parse(news.uri).toString(), news);
        this.showStatus();
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.told.delete(uri.toString())),
    );
  }

  dispose(): void {
    this.listeners.dispose();
  }

  /** Answers whether a file was chosen. */
  async choose(document: vscode.Uri, prompt?: string): Promise<boolean> {
    const told = this.told.get(document.toString());
    const model = told ? vscode.Uri.parse(told.model) : document;
    const choice = await vscode.window.showQuickPick(this.choices(model, told?.isChosen), {
      placeHolder: prompt ?? `The data for ${fileName(model)}`,
    });
    return (await choice?.choose?.()) ?? false;
  }

  async inUse(model: vscode.Uri): Promise<string[]> {
    return (await this.server.execute("stan.setData", { uri: model.toString() })).files;
  }

  private async choices(model: vscode.Uri, isChosen = false): Promise<Choice[]> {
    const uri = model.toString();
    const data = await this.inUse(model);
    const files = (await filesNear(model)).map((file) => ({
      label: `$(file) ${path.relative(path.dirname(model.fsPath), file.fsPath)}`,
      description: data.includes(file.fsPath) ? "in use" : "",
      choose: () => this.set(model, [file.toString()]),
    }));
    const others: Choice[] = [
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      {
        label: "$(folder-opened) Browse…",
        description: "several files are joined",
        choose: () => this.browse(model),
      },
    ];
    if (isChosen) {
      others.push({
        label: "$(discard) Use the usual file",
        description: "the one that stan-ls.toml names, or that is named after the model",
        choose: () => this.set(model, null),
      });
    }
    if (data.length === 0) {
      others.push({
        label: "$(new-file) Write a data file to fill in",
        choose: () => this.server.execute("stan.writeDataSkeleton", { uri }).then(() => false),
      });
    }
    return [...files, ...others];
  }

  private async browse(model: vscode.Uri): Promise<boolean> {
    const files = await vscode.window.showOpenDialog({
      title: `The data for ${fileName(model)}`,
      canSelectMany: true,
      filters: {
        "Table, JSON or R dump": [...TABLE_ENDINGS, "json", "R", "r", "Rdump", "rdump"],
        "All files": ["*"],
      },
    });
    return files !== undefined && this.set(model, files.map(String));
  }

  private async set(model: vscode.Uri, data: string[] | null): Promise<boolean> {
    await this.server.execute("stan.setData", { uri: model.toString(), data });
    return data !== null;
  }

  private showStatus(): void {
    const told = this.told.get(this.current.uri?.toString() ?? "");
    if (!told) {
      this.status.hide();
      return;
    }
    const model = fileName(vscode.Uri.parse(told.model));
    const names = told.files.map((file) => path.basename(file)).join(", ") || "No data file";
    const isWholeFile = told.model === told.uri && !model.includes("#");
    this.status.text = `$(database) ${isWholeFile ? names : `${model}: ${names}`}`;
    this.status.tooltip = `Choose the data file of ${model}`;
    this.status.show();
  }
}

/** Those under the model's folder, and then the rest of the workspace's, such as `../data`. */
async function filesNear(model: vscode.Uri): Promise<vscode.Uri[]> {
  if (model.scheme !== "file") {
    return [];
  }
  const folders = [vscode.Uri.joinPath(model, ".."), vscode.workspace.getWorkspaceFolder(model)];
  const found = await Promise.all(folders.map((folder) => (folder ? filesUnder(folder) : [])));
  return [...new Map(found.flat().map((file) => [file.path, file])).values()];
}

async function filesUnder(folder: vscode.Uri | vscode.WorkspaceFolder): Promise<vscode.Uri[]> {
  const pattern = new vscode.RelativePattern(folder, DATA_FILES);
  const files = await vscode.workspace.findFiles(pattern, OTHER_FILES, MOST_FILES_OFFERED);
  return files.sort((first, second) => first.path.localeCompare(second.path));
}
