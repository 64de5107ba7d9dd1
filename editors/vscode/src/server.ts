// Starts, stops and talks to the language server.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { findExecutable } from "./executable.ts";
import { HOSTS, Hosts, LANGUAGES, serveHosts } from "./hosts.ts";
import { inform } from "./messages.ts";
import { Freshness } from "./notices.ts";
import {
  CHOSEN,
  type Commands,
  DATA,
  type DataNews,
  PRINT,
  RESULTS,
  type ResultsNews,
  type Target,
} from "./protocol.ts";

/** Code lenses carry these. Their replies need showing, so our commands take over. */
const TAKEN_OVER: Record<string, string> = {
  "stan.runModel": "stan.run",
  "stan.showGraph": "stan.graph",
};

const DATA_FILES = [{ scheme: "file", pattern: "**/*.{json,R,r,Rdump,rdump,csv,CSV,tsv,tab}" }];

export interface Following {
  cancellation: vscode.CancellationToken;
  onProgress(progress: { message?: string; percentage?: number }): void;
}

export class Server {
  private readonly log = vscode.window.createOutputChannel("Stan Language Server", { log: true });
  private readonly printed = new vscode.EventEmitter<string>();
  private client: Promise<lsp.LanguageClient | undefined> = Promise.resolve(undefined);
  private readonly toldData = new vscode.EventEmitter<DataNews>();
  private readonly toldResults = new vscode.EventEmitter<ResultsNews | undefined>();

  readonly freshness = new Freshness();
  readonly hosts = new Hosts();
  readonly onPrint = this.printed.event;
  readonly onData = this.toldData.event;
  /** It has no news where the server has stopped. */
  readonly onResults = this.toldResults.event;

  /** `chosenData` keeps for the next server what this one says of the user's choices. */
  constructor(
    private readonly extensionFolder: string,
    private readonly chosenData: vscode.Memento,
  ) {}

  restart(): void {
    this.client = this.stop()
      .then(() => this.start())
      .catch((error: Error) => {
        inform("error", error.message, {
          "Open Settings": () =>
            vscode.commands.executeCommand("workbench.action.openSettings", "stan.serverPath"),
        });
        return undefined;
      });
  }

  async stop(): Promise<void> {
    const client = await this.client;
    await client?.dispose().catch((error: Error) => this.log.warn(error.message));
  }

  async execute<Name extends keyof Commands>(
    command: Name,
    argument: Commands[Name]["argument"],
    following?: Following,
  ): Promise<Commands[Name]["reply"]> {
    const client = await this.client;
    if (!client) {
      throw new Error('stan-ls is not running. Try the command "Stan: Restart Server".');
    }
    const request = { command, arguments: [argument] };
    if (!following) {
      return client.sendRequest(lsp.ExecuteCommandRequest.type, request);
    }
    const workDoneToken = randomUUID();
    const listener = client.onProgress(lsp.WorkDoneProgress.type, workDoneToken, (progress) =>
      following.onProgress(progress),
    );
    return client
      .sendRequest(
        lsp.ExecuteCommandRequest.type,
        { ...request, workDoneToken },
        following.cancellation,
      )
      .finally(() => listener.dispose());
  }

  private async start(): Promise<lsp.LanguageClient> {
    const settings = vscode.workspace.getConfiguration("stan");
    const command = findExecutable({
      setting: settings.get("serverPath", ""),
      extensionFolder: this.extensionFolder,
      trustedFolder: vscode.workspace.isTrusted
        ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath
        : undefined,
      searchPath: process.env.PATH ?? "",
    });
    this.log.info(`Starting ${command}`);
    const client: lsp.LanguageClient = new lsp.LanguageClient(
      "stan",
      "stan-ls",
      { command, args: ["--stdio"] },
      {
        documentSelector: ["file", "untitled"].flatMap((scheme) =>
          LANGUAGES.map((language) => ({ scheme, language })),
        ),
        initializationOptions: () => ({
          ...settings,
          showsResults: true,
          chosenData: Object.fromEntries(
            this.chosenData.keys().map((uri) => [uri, this.chosenData.get(uri)]),
          ),
        }),
        synchronize: { configurationSection: "stan" },
        outputChannel: this.log,
        middleware: {
          provideCompletionItem: async (document, position, context, token, next) => {
            const found = await next(document, position, context, token);
            (Array.isArray(found) ? found : found?.items)?.forEach(showSignatureAfterCall);
            return found;
          },
          // These have buttons. As actions they would put a light bulb on every line.
          provideCodeActions: async (document, range, context, token, next) =>
            (await next(document, range, context, token))?.filter(
              ({ command }) => !(typeof command === "object" && command.command in TAKEN_OVER),
            ),
          executeCommand: (name, args, next) => {
            const { uri } = (args[0] ?? {}) as Target;
            const ours = TAKEN_OVER[name];
            return ours
              ? vscode.commands.executeCommand(ours, vscode.Uri.parse(uri))
              : next(name, args);
          },
        },
      },
    );
    this.hosts.listenTo(client);
    client.onNotification(PRINT, ({ text }) => this.printed.fire(text));
    client.onNotification(DATA, (news) => this.toldData.fire(news));
    client.onNotification(
      CHOSEN,
      ({ uri, files }) => void this.chosenData.update(uri, files ?? undefined),
    );
    client.onNotification(RESULTS, (news) => {
      this.freshness.note(news);
      this.toldResults.fire(news);
    });
    client.onDidChangeState(({ newState }) => {
      if (newState === lsp.State.Running) {
        void client.start().then(() => {
          shareOtherFiles(client);
          serveHosts(client);
        });
      } else {
        this.freshness.loseTrack();
        this.toldResults.fire(undefined);
      }
    });
    await client.start();
    return client;
  }
}

/** VS Code opens signature help where `(` is typed, but not where a completion inserts it. */
function showSignatureAfterCall(item: vscode.CompletionItem): void {
  if (item.insertText instanceof vscode.SnippetString && /^\w+\(\$/.test(item.insertText.value)) {
    item.command = { title: "Show the signature", command: "editor.action.triggerParameterHints" };
  }
}

/** Sends the unsaved text of data files and hosts, without becoming their formatter or anything else. */
function shareOtherFiles(client: lsp.LanguageClient): void {
  const registration = (): lsp.RegistrationData<lsp.TextDocumentChangeRegistrationOptions> => ({
    id: randomUUID(),
    registerOptions: {
      documentSelector: [...DATA_FILES, ...HOSTS],
      syncKind: lsp.TextDocumentSyncKind.Incremental,
    },
  });
  client.getFeature(lsp.DidOpenTextDocumentNotification.method).register(registration());
  client.getFeature(lsp.DidChangeTextDocumentNotification.method).register(registration());
  client.getFeature(lsp.DidCloseTextDocumentNotification.method).register(registration());
}
