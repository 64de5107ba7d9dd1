// The commands that find a model's mode and approximate its posterior.

import * as vscode from "vscode";
import type { Task } from "./protocol.ts";
import type { Runs } from "./runs.ts";

interface Choice extends vscode.QuickPickItem {
  task: Task;
}

const MODES: Choice[] = [
  { label: "Without the Jacobian", description: "maximum likelihood, with any priors", task: {} },
  {
    label: "With the Jacobian",
    description: "on the unconstrained scale",
    task: { jacobian: true },
  },
];

const APPROXIMATIONS: Choice[] = [
  { label: "Pathfinder", description: "usually the best", task: { method: "pathfinder" } },
  { label: "Laplace", description: "normal around the mode", task: { method: "laplace" } },
  {
    label: "Mean-field ADVI",
    description: "independent parameters",
    task: { method: "meanfield" },
  },
  { label: "Full-rank ADVI", description: "correlated parameters", task: { method: "fullrank" } },
];

export function methodCommands(runs: Runs): Record<string, (model: vscode.Uri) => Promise<void>> {
  const ask =
    (kind: "optimize" | "approximate", choices: Choice[]) => async (model: vscode.Uri) => {
      const choice = await vscode.window.showQuickPick(choices);
      if (choice) {
        await runs.run(model, { kind, ...choice.task });
      }
    };
  return {
    "stan.optimize": ask("optimize", MODES),
    "stan.approximate": ask("approximate", APPROXIMATIONS),
  };
}
