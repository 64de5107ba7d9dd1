// What stan-ls adds to the Language Server Protocol. See docs/protocol.md.

import { NotificationType, type Range } from "vscode-languageclient/node";

/** The argument of every command. */
export interface Target {
  uri: string;
}

export interface RunReply {
  /** The program that ran, which differs from the command's `uri` for an include. */
  model: string;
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
  seed?: number;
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
  "stan.convertToStan": { argument: Target; reply: Target };
  "stan.showGraph": { argument: Target; reply: { graph: string; model: string } };
}

export const PRINT = new NotificationType<Target & { text: string }>("stan/print");

/** Which program and data an open document goes with. */
export interface DataNews extends Target {
  model: string;
  files: string[];
  isChosen: boolean;
}

export type Subject = "run" | "table" | "svg";

export interface ResultsNews extends Target {
  subject: Subject;
  outdated: string | null;
  update: { html?: string; moved?: string[] | null; seed?: number; graph?: string } | null;
}

/** The programs inside an open document, each with the URI that commands take. */
export interface ProgramsNews extends Target {
  programs: { model: string; range: Range }[];
}

export const PROGRAMS = new NotificationType<ProgramsNews>("stan/programs");
export const DATA = new NotificationType<DataNews>("stan/data");
export const CHOSEN = new NotificationType<Target & { files: string[] | null }>("stan/dataChosen");
export const RESULTS = new NotificationType<ResultsNews>("stan/results");
