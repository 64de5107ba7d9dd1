// The commands that draw from the prior, assess a model and compare it with others.

import path from "node:path";
import * as vscode from "vscode";
import { fileName } from "./messages.ts";
import type { Runs } from "./runs.ts";

const MOST_LISTED = 500;

export function workflowCommands(runs: Runs): Record<string, (model: vscode.Uri) => Promise<void>> {
  return {
    "stan.runPrior": (model) => runs.run(model, { kind: "prior" }),
    "stan.assess": (model) => runs.run(model, { kind: "assess" }),
    "stan.compare": async (model) => {
      const against = await chooseRivals(model);
      if (against.length > 0) {
        await runs.run(model, { kind: "compare", against });
      }
    },
  };
}

/** The workspace's other programs and the open ones, with those beside the model first. */
async function chooseRivals(model: vscode.Uri): Promise<string[]> {
  const open = vscode.workspace.textDocuments
    .filter(({ languageId, uri }) => languageId === "stan" && uri.scheme === "file")
    .map(({ uri }) => uri);
  const found = await vscode.workspace.findFiles("**/*.stan", undefined, MOST_LISTED);
  const programs = new Map([...open, ...found].map((uri) => [uri.toString(), uri]));
  programs.delete(model.toString());
  if (programs.size === 0) {
    throw new Error(`There is no other model to compare ${fileName(model)} with. Open one first.`);
  }
  const folder = path.dirname(model.fsPath);
  const depth = (label: string) => label.split(path.sep).length;
  const items = [...programs]
    .map(([uri, { fsPath }]) => ({ uri, label: path.relative(folder, fsPath) }))
    .sort((a, b) => depth(a.label) - depth(b.label) || a.label.localeCompare(b.label));
  const placeHolder = `Compare ${fileName(model)} with`;
  const chosen = await vscode.window.showQuickPick(items, { canPickMany: true, placeHolder });
  return chosen?.map(({ uri }) => uri) ?? [];
}
