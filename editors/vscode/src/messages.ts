// Notifications, and the names of models in them.

import path from "node:path";
import * as vscode from "vscode";

/** Shows a message with a button for each action, and does not wait for it to be dismissed. */
export function inform(
  level: "information" | "error",
  message: string,
  actions: Record<string, () => unknown> = {},
): void {
  const show =
    level === "error" ? vscode.window.showErrorMessage : vscode.window.showInformationMessage;
  void show(withoutLinks(message), ...Object.keys(actions)).then(
    (chosen) => chosen && actions[chosen]?.(),
  );
}

/** A notification turns `[text](command:…)` into a link, and a model can `reject` with any text. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

export function fileName(uri: vscode.Uri): string {
  return path.posix.basename(uri.path);
}
