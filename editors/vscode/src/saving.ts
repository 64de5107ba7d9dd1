// Asks where to save things.

import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import { findClashes } from "./draws-files.ts";
import { fileName, inform } from "./messages.ts";

/** Offers the model's own name and folder, with another extension. */
export async function saveText(model: vscode.Uri, extension: string, text: string): Promise<void> {
  const name = `${path.parse(fileName(model)).name}.${extension}`;
  const file = await vscode.window.showSaveDialog({
    defaultUri: vscode.Uri.joinPath(folderOf(model), name),
    filters: { [extension.toUpperCase()]: [extension] },
  });
  if (file) {
    await replaceFiles([file], (draft) => vscode.workspace.fs.writeFile(draft, Buffer.from(text)));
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
  const inFolder = (name: string) => vscode.Uri.joinPath(folder, name);
  const { earlier, foreign } = await findClashes(names, await namesIn(folder), (name) =>
    vscode.workspace.fs.readFile(inFolder(name)),
  );
  if (foreign.length > 0) {
    const reason = `saving would replace ${foreign.join(", ")}, which stan-ls did not write`;
    inform("error", `The draws were not saved: ${reason}. Choose another folder.`);
    return;
  }
  if (earlier.length > 0 && !(await confirmReplacing(earlier))) {
    return;
  }
  await replaceFiles(names.map(inFolder), (draft, file) =>
    vscode.workspace.fs.copy(vscode.Uri.joinPath(source, fileName(file)), draft),
  );
  for (const name of earlier.filter((name) => !names.includes(name))) {
    await vscode.workspace.fs.delete(inFolder(name));
  }
  inform("information", `Saved the draws in ${folder.fsPath}.`);
}

/** Writes all the files under other names first, so that a full disk leaves the old ones whole. */
async function replaceFiles(
  files: vscode.Uri[],
  write: (draft: vscode.Uri, file: vscode.Uri) => PromiseLike<void>,
): Promise<void> {
  const ending = `.${randomUUID()}.tmp`;
  const draftOf = (file: vscode.Uri) => file.with({ path: file.path + ending });
  try {
    for (const file of files) {
      await write(draftOf(file), file);
    }
    for (const file of files) {
      await vscode.workspace.fs.rename(draftOf(file), file, { overwrite: true });
    }
  } catch (error) {
    await Promise.allSettled(files.map((file) => vscode.workspace.fs.delete(draftOf(file))));
    throw error;
  }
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
