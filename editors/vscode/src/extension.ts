// The entry point: connects the commands to the parts that carry them out.

import * as vscode from "vscode";
import { CurrentModel } from "./current-model.ts";
import { DataFiles } from "./data.ts";
import { Graph } from "./graph.ts";
import { onceStanAppears } from "./hosts.ts";
import { inform } from "./messages.ts";
import { methodCommands } from "./methods.ts";
import { Results } from "./results.ts";
import { Runs } from "./runs.ts";
import { Server } from "./server.ts";
import { workflowCommands } from "./workflow.ts";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context.extensionPath, context.workspaceState);
  const current = new CurrentModel(server.hosts);
  const dataFiles = new DataFiles(server, current);
  const results = new Results(server);
  const runs = new Runs(server, results, dataFiles);
  const graph = new Graph(server);

  // A button passes its editor's file. A key or the palette passes nothing.
  const onModel = (action: (model: vscode.Uri) => Promise<unknown>) => (given: unknown) => {
    const model = given instanceof vscode.Uri ? given : current.uri;
    if (!model) {
      throw new Error("Open a Stan file first.");
    }
    return action(model);
  };

  context.subscriptions.push(
    current,
    dataFiles,
    results,
    runs,
    graph,
    ...register({
      "stan.run": onModel((model) => runs.run(model)),
      "stan.cancel": () => runs.cancel(),
      "stan.chooseData": onModel((model) => dataFiles.choose(model)),
      "stan.graph": onModel((model) => graph.show(model)),
      "stan.convert": onModel((model) =>
        server.execute("stan.convertToStan", { uri: model.toString() }),
      ),
      "stan.showResults": () => results.show(),
      "stan.saveDraws": () => runs.saveDraws(),
      "stan.saveReport": () => results.saveReport(),
      "stan.saveGraph": () => graph.save(),
      "stan.formatEmbedded": () => server.hosts.format(),
      "stan.restart": () => server.restart(),
    }),
    ...Object.entries({ ...workflowCommands(runs), ...methodCommands(runs) }).flatMap(
      ([name, action]) => register({ [name]: onModel(action) }),
    ),
    // Trusting a workspace that sets the path also fires this.
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("stan.serverPath")) {
        server.restart();
      }
    }),
  );
  stopServer = () => server.stop();
  context.subscriptions.push(onceStanAppears(() => server.restart()));
}

export async function deactivate(): Promise<void> {
  await stopServer?.();
}

function register(commands: Record<string, (given: unknown) => unknown>): vscode.Disposable[] {
  return Object.entries(commands).map(([name, action]) =>
    vscode.commands.registerCommand(name, async (given: unknown) => {
      try {
        await action(given);
      } catch (error) {
        inform("error", (error as Error).message);
      }
    }),
  );
}
