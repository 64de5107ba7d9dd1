// Starts a real VS Code (code-server) with the packaged extension, and a browser that shows it.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { type Browser, chromium, type Page } from "playwright-core";

const EXTENSION = path.dirname(import.meta.dirname);
const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.autoClosingBrackets": "never",
  "editor.minimap.enabled": false,
  "editor.scrollBeyondLastLine": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "json.schemaDownload.enable": false,
  "security.workspace.trust.startupPrompt": "never",
  // However busy the machine, every run is quick.
  "stan.liveSeconds": 1000,
  "telemetry.telemetryLevel": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};
const BROWSER_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export const EXECUTABLE = path.resolve(
  process.env.STAN_LS ?? path.join(EXTENSION, "../../target/release/stan-ls"),
);

export class CodeServer {
  readonly home = mkdtempSync(path.join(tmpdir(), "stan-ls-vscode-"));
  /** A copy of the examples, opened as an untrusted workspace. */
  readonly workspace = path.join(this.home, "examples");
  private process: ChildProcess | undefined;
  private browser: Browser | undefined;

  constructor() {
    cpSync(path.join(EXTENSION, "../../examples"), this.workspace, { recursive: true });
  }

  /** Writes a file, whose path starts from the workspace, and returns its whole path. */
  write(name: string, text: string, mode = 0o644): string {
    const file = path.resolve(this.workspace, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text, { mode });
    return file;
  }

  async start(): Promise<Page> {
    const vsix = path.join(this.home, "stan-ls.vsix");
    const packager = path.join(EXTENSION, "scripts/package.js");
    execFileSync(process.execPath, [packager, "--binary", EXECUTABLE, "--out", vsix]);
    this.write("../user/User/settings.json", JSON.stringify(SETTINGS));
    execFileSync("code-server", [...this.folders, "--install-extension", vsix], {
      env: this.environment,
    });
    const address = await this.serve();

    this.browser = await chromium.launch({
      executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
      args: BROWSER_FLAGS,
    });
    const page = await this.browser.newPage({ viewport: { width: 1500, height: 860 } });
    await page.goto(`${address}?folder=${this.workspace}`, { timeout: 0 });
    return page;
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.process?.pid && this.process.exitCode === null) {
      // The whole group, which has the extension host and the language server.
      process.kill(-this.process.pid, "SIGKILL");
      await once(this.process, "exit");
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  private get folders(): string[] {
    return [`--user-data-dir=${this.home}/user`, `--extensions-dir=${this.home}/extensions`];
  }

  /** Nothing is read from or left in the user's own folders, and no gallery is asked. */
  private get environment(): NodeJS.ProcessEnv {
    return { PATH: process.env.PATH, HOME: this.home, TMPDIR: this.home, EXTENSIONS_GALLERY: "{}" };
  }

  private async serve(): Promise<string> {
    const disabled = ["telemetry", "update-check", "getting-started-override", "proxy"];
    const flags = ["--bind-addr=127.0.0.1:0", "--auth=none"];
    const child = spawn(
      "code-server",
      [...this.folders, ...flags, ...disabled.map((feature) => `--disable-${feature}`)],
      { env: this.environment, detached: true, stdio: ["ignore", "pipe", "ignore"] },
    );
    this.process = child;
    for await (const line of createInterface(child.stdout)) {
      const address = line.match(/listening on (http:\S+)/)?.[1];
      if (address) {
        setImmediate(() => child.stdout.resume());
        return address;
      }
    }
    throw new Error("code-server stopped before it listened");
  }
}
