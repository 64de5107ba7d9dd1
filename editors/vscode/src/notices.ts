// What a page says about itself: that it is out of date, or what the edits have moved.

import * as vscode from "vscode";
import type { ResultsNews, Subject } from "./protocol.ts";

/** The server's last word on each result, which may come before the result does. */
export class Freshness {
  private readonly reasons = new Map<string, string | null>();

  note({ subject, uri, outdated }: ResultsNews): void {
    this.reasons.set(key(subject, vscode.Uri.parse(uri)), outdated);
  }

  /** A new server knows nothing of the old one's results. */
  loseTrack(): void {
    for (const known of this.reasons.keys()) {
      this.reasons.set(known, "the server has stopped since");
    }
  }

  /** Empty while the result is up to date. */
  warning(subject: Subject, model: vscode.Uri): string {
    const reason = this.reasons.get(key(subject, model));
    return reason ? `Out of date: ${reason}` : "";
  }
}

function key(subject: Subject, model: vscode.Uri): string {
  return `${subject} ${model.toString()}`;
}

export function isAbout(news: ResultsNews, subject: Subject, model: vscode.Uri): boolean {
  return key(news.subject, vscode.Uri.parse(news.uri)) === key(subject, model);
}

export function escapeHtml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}

/** It lies over the page, which therefore does not jump while the user types. */
export function banner(warning: string): string {
  return `<style>
  #outdated { position: fixed; inset: 0 0 auto; z-index: 100; margin: 0; padding: 0.4em 1em;
    color: #000; background: #ffd970; }
  #outdated:empty { display: none; }
  #outdated:not(:empty) ~ * { opacity: 0.6; }
</style><p id="outdated" role="status">${escapeHtml(warning)}</p>`;
}

export function movedNote(moved: string[] | null): string {
  const found = moved?.length ? "Moved since your last run:" : "Nothing has moved beyond chance.";
  const lines = (moved ?? []).map((line) => `<br>${escapeHtml(line)}`).join("");
  return `<p id="moved" style="border-left: 3px solid #3794ff; padding-left: 0.75em">
  <b>Live.</b> ${moved ? found : "These results follow your edits."}${lines}</p>`;
}
