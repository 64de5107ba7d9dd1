// Asks where to save things.

import { homedir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import { fileName, inform } from "./messages.ts";

/** Offers the model's own name and folder, with another extension. */
export async function saveText(model: vscode.Uri, extension: string, text: string): Promise<void> {
  const name = `${path.parse(fileName(model)).name}.${extension}`;
  const file = await vscode.window.showSaveDialog({
    defaultUri: vscode.Uri.joinPath(folderOf(model), name),
    filters: { [extension.toUpperCase()]: [extension] },
  });
  if (file) {
    await vscode.workspace.fs.writeFile(file, Buffer.from(text));
    inform("information", `Saved ${file.fsPath}.`);
  }
}

/** Copies the files of `source` to a folder that the user chooses. */
export async function saveDraws(model: vscode.Uri, source: vscode.Uri): Promise<void> {
  const [folder] =
    (await vscode.window.showOpenDialog({
      title: "A folder for the draws, one CSV file a chain",
      openLabel: "Save Here",
      defaultUri: folderOf(model),
      canSelectFiles: false,
      canSelectFolders: true,
    })) ?? [];
  if (!folder) {
    return;
  }
  const names = await namesIn(source);
  // An earlier run may have had more chains, which would pass for part of this one.
  const kinds = new Set(names.map(withoutChain));
  const taken = (await namesIn(folder)).filter((name) => kinds.has(withoutChain(name)));
  if (taken.length > 0 && !(await confirmReplacing(taken))) {
    return;
  }
  for (const name of names) {
    const [from, to] = [vscode.Uri.joinPath(source, name), vscode.Uri.joinPath(folder, name)];
    await vscode.workspace.fs.copy(from, to, { overwrite: true });
  }
  for (const name of taken.filter((name) => !names.includes(name))) {
    await vscode.workspace.fs.delete(vscode.Uri.joinPath(folder, name));
  }
  inform("information", `Saved the draws in ${folder.fsPath}.`);
}

function withoutChain(name: string): string {
  return name.replace(/_\d+(?=(\.csv|_config\.json)$)/, "_0");
}

async function confirmReplacing(names: string[]): Promise<boolean> {
  const options = { modal: true, detail: names.join("\n") };
  const question = "The folder already has these draws of the model. Replace them all?";
  return (await vscode.window.showWarningMessage(question, options, "Replace")) !== undefined;
}

async function namesIn(folder: vscode.Uri): Promise<string[]> {
  return (await vscode.workspace.fs.readDirectory(folder)).map(([name]) => name).sort();
}

function folderOf(model: vscode.Uri): vscode.Uri {
  return model.scheme === "file"
    ? vscode.Uri.joinPath(model, "..")
    : (vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir()));
}
