// What stan-ls adds to the Language Server Protocol. See docs/protocol.md.

import { NotificationType } from "vscode-languageclient/node";

/** The argument of every command. */
export interface Target {
  uri: string;
}

export interface RunReply {
  diagnostics: { severity: string; code: string; message: string }[];
  /** Absent where the run failed. */
  summary?: unknown[];
  table: string;
  html?: string;
}

export interface Commands {
  "stan.runModel": { argument: Target & { html: boolean; outputDir: string }; reply: RunReply };
  "stan.setData": { argument: Target & { data?: string[] | null }; reply: { files: string[] } };
  "stan.writeDataSkeleton": { argument: Target; reply: Target };
  "stan.showGraph": { argument: Target; reply: { graph: string } };
}

export const PRINT = new NotificationType<Target & { text: string }>("stan/print");
