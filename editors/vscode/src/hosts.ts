// The programs inside other files: chunks of Quarto and R Markdown, and strings of R and Python.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { PROGRAMS, type ProgramsNews } from "./protocol.ts";

/** The languages of files that are a model as a whole. */
export const LANGUAGES = ["stan", "bugs"];

export const HOSTS = [
  ...["file", "untitled", "vscode-notebook-cell"].flatMap((scheme) =>
    ["quarto", "rmd", "markdown", "r", "python"].map((language) => ({ scheme, language })),
  ),
  // Without their own extensions these are plain text.
  { scheme: "file", pattern: "**/*.{qmd,Rmd,rmd}" },
];

/** Only a reason to start the server, which decides what is a program. */
const SIGN_OF_STAN = /\{\s*(cmd)?stan\b|^%%stan\b|\b(parameters|quantities)\s*\{/m;

/**
 * VS Code joins the answers of all extensions to these. It takes formatting, folding and semantic
 * colours from one alone, so those stay with the tools of the file's own language.
 */
const SHARED_FEATURES = {
  hoverProvider: lsp.HoverRequest.method,
  inlayHintProvider: lsp.InlayHintRequest.method,
  completionProvider: lsp.CompletionRequest.method,
  signatureHelpProvider: lsp.SignatureHelpRequest.method,
  definitionProvider: lsp.DefinitionRequest.method,
  referencesProvider: lsp.ReferencesRequest.method,
  documentHighlightProvider: lsp.DocumentHighlightRequest.method,
  documentLinkProvider: lsp.DocumentLinkRequest.method,
  renameProvider: lsp.RenameRequest.method,
  codeActionProvider: lsp.CodeActionRequest.method,
  codeLensProvider: lsp.CodeLensRequest.method,
} as const;

export class Hosts {
  private readonly changed = new vscode.EventEmitter<void>();
  /** By the host's URI, in the order of its text. */
  private readonly programs = new Map<string, ProgramsNews["programs"]>();
  private client: lsp.LanguageClient | undefined;

  readonly onChange = this.changed.event;

  listenTo(client: lsp.LanguageClient): void {
    this.client = client;
    this.programs.clear();
    client.onNotification(PROGRAMS, ({ uri, programs }) => {
      if (programs.length > 0) {
        this.programs.set(uri, programs);
      } else {
        this.programs.delete(uri);
      }
      this.changed.fire();
    });
  }

  /** The program that the cursor is in or last passed, or else the first. */
  programAt({ document, selection }: vscode.TextEditor): vscode.Uri | undefined {
    const programs = this.programs.get(document.uri.toString()) ?? [];
    const passed = programs.filter(({ range }) => range.start.line <= selection.active.line + 1);
    const program = passed.at(-1) ?? programs[0];
    return program && vscode.Uri.parse(program.model);
  }

  /** Where an open program starts in its host. */
  locate(program: vscode.Uri): vscode.Location | undefined {
    for (const [host, programs] of this.programs) {
      const found = programs.find(({ model }) => vscode.Uri.parse(model).path === program.path);
      if (found) {
        const { line, character } = found.range.start;
        return new vscode.Location(vscode.Uri.parse(host), new vscode.Position(line, character));
      }
    }
    return undefined;
  }

  async format(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!this.client || !editor || !this.programAt(editor)) {
      throw new Error("This file holds no Stan program.");
    }
    const { uri, version } = editor.document;
    const found = await this.client.sendRequest(lsp.DocumentFormattingRequest.type, {
      textDocument: { uri: uri.toString() },
      options: { tabSize: 2, insertSpaces: true },
    });
    const edit = new vscode.WorkspaceEdit();
    edit.set(uri, (await this.client.protocol2CodeConverter.asTextEdits(found)) ?? []);
    if (editor.document.version === version) {
      await vscode.workspace.applyEdit(edit);
    }
  }
}

export function serveHosts(client: lsp.LanguageClient): void {
  const offered = client.initializeResult?.capabilities ?? {};
  for (const [capability, method] of Object.entries(SHARED_FEATURES)) {
    const options = offered[capability as keyof typeof SHARED_FEATURES];
    const feature = client.getFeature(method as typeof lsp.HoverRequest.method);
    feature.register({
      id: randomUUID(),
      registerOptions: { ...(typeof options === "object" ? options : {}), documentSelector: HOSTS },
    });
  }
}

/** The extension wakes for every R, Python and Markdown file, and most have no use for a server. */
export function onceStanAppears(action: () => void): vscode.Disposable {
  const hasStan = (document: vscode.TextDocument) =>
    LANGUAGES.includes(document.languageId) ||
    (vscode.languages.match(HOSTS, document) > 0 && SIGN_OF_STAN.test(document.getText()));
  const look = (documents: readonly vscode.TextDocument[]) => {
    if (documents.some(hasStan)) {
      listeners.dispose();
      action();
    }
  };
  const listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument((document) => look([document])),
    vscode.workspace.onDidChangeTextDocument(({ document }) => look([document])),
  );
  look(vscode.workspace.textDocuments);
  return listeners;
}
