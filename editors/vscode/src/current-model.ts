// The model that commands act on.

import * as vscode from "vscode";

/** The Stan file last in focus, so that commands still work from its results or its data. */
export class CurrentModel implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly listeners = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(() => this.update()),
    // A change of language, as of a new file to Stan, closes and reopens the document.
    vscode.workspace.onDidOpenTextDocument(() => this.update()),
    vscode.workspace.onDidCloseTextDocument(() => this.update()),
  );
  private document: vscode.TextDocument | undefined;

  readonly onChange = this.changed.event;

  constructor() {
    this.update();
  }

  get uri(): vscode.Uri | undefined {
    return this.document?.uri;
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private update(): void {
    const document = [
      vscode.window.activeTextEditor?.document,
      this.document,
      ...vscode.window.visibleTextEditors.map((editor) => editor.document),
    ].find((candidate) => candidate && isModel(candidate));
    if (document !== this.document) {
      this.document = document;
      void vscode.commands.executeCommand("setContext", "stan.hasModel", document !== undefined);
      this.changed.fire();
    }
  }
}

function isModel({ languageId, isClosed, uri }: vscode.TextDocument): boolean {
  return languageId === "stan" && !isClosed && ["file", "untitled"].includes(uri.scheme);
}
