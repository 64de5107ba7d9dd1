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
  isAssessing?: boolean;
}

/** What a run is for. Without a kind it is a fit. */
export interface Task {
  kind?: "prior" | "assess" | "compare" | "approximate" | "optimize";
  against?: string[];
  method?: string;
  jacobian?: boolean;
}

export interface AssessmentReply {
  table?: string;
  skipped?: string;
  html?: string;
}

export interface Commands {
  "stan.runModel": {
    argument: Target & Task & { html: boolean; outputDir: string };
    reply: RunReply;
  };
  "stan.awaitAssessment": { argument: Target; reply: AssessmentReply };
  "stan.setData": { argument: Target & { data?: string[] | null }; reply: { files: string[] } };
  "stan.writeDataSkeleton": { argument: Target; reply: Target };
  "stan.showGraph": { argument: Target; reply: { graph: string } };
}

export const PRINT = new NotificationType<Target & { text: string }>("stan/print");
