// The model that commands act on.

import * as vscode from "vscode";
import { type Hosts, LANGUAGES } from "./hosts.ts";

/** The program last in focus, so that commands still work from its results or its data. */
export class CurrentModel implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly listeners: vscode.Disposable;
  private editor: vscode.TextEditor | undefined;

  uri: vscode.Uri | undefined;
  readonly onChange = this.changed.event;

  constructor(private readonly hosts: Hosts) {
    this.listeners = vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor(() => this.update()),
      vscode.window.onDidChangeTextEditorSelection(() => this.update()),
      // A change of language, as of a new file to Stan, closes and reopens the document.
      vscode.workspace.onDidOpenTextDocument(() => this.update()),
      vscode.workspace.onDidCloseTextDocument(() => this.update()),
      hosts.onChange(() => this.update()),
    );
    this.update();
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private modelIn(editor: vscode.TextEditor): vscode.Uri | undefined {
    return isModel(editor.document) ? editor.document.uri : this.hosts.programAt(editor);
  }

  private update(): void {
    this.editor = [
      vscode.window.activeTextEditor,
      this.editor,
      ...vscode.window.visibleTextEditors,
    ].find((candidate) => candidate && this.modelIn(candidate));
    const uri = this.editor && this.modelIn(this.editor);
    if (uri?.toString() !== this.uri?.toString()) {
      this.uri = uri;
      void vscode.commands.executeCommand("setContext", "stan.hasModel", uri !== undefined);
      this.changed.fire();
    }
  }
}

function isModel({ languageId, isClosed, uri }: vscode.TextDocument): boolean {
  return LANGUAGES.includes(languageId) && !isClosed && ["file", "untitled"].includes(uri.scheme);
}
