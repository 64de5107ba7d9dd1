// Takes the README's two pictures again. It needs the tools that `.ci/editors` installs on the PATH.

import { execFileSync } from "node:child_process";
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { CodeServer, EXECUTABLE } from "./code-server.ts";
import { Workbench } from "./workbench.ts";

const IMAGES = path.join(import.meta.dirname, "../../../docs/images");

async function pictureEditor(window: Workbench): Promise<void> {
  await window.page.setViewportSize({ width: 1500, height: 700 });
  await window.open("occupancy.stan");
  await window.command("View: Close Primary Side Bar");
  await window.press("Run Model");
  await window.sees(".view-line", /p\s≈/);
  await window.editor.click();
  await window.retype(17, "p ~ beta(90, 30);");
  await window.page.keyboard.press("Control+Shift+I");
  await window.sees(".view-line", /p\s≈.*was/);
  await window.seesInPanel("#moved", "p:");
  await window.command("Notifications: Clear All");
  await window.page.screenshot({ path: `${IMAGES}/editor.png` });
}

async function pictureReport(page: Page, folder: string): Promise<void> {
  const command = ["assess", "hierarchical.stan", "--seed", "1", "--report", "report.html"];
  execFileSync(EXECUTABLE, command, { cwd: folder });
  await page.setViewportSize({ width: 1060, height: 1080 });
  await page.goto(pathToFileURL(`${folder}/report.html`).href);
  await page.getByLabel("Filter by name").fill("mu tau sigma");
  await page.locator("#checks svg.plot").first().waitFor();
  await page.screenshot({ path: `${IMAGES}/report.png` });
}

const editor = new CodeServer();
editor.write(".vscode/settings.json", JSON.stringify({ "stan.run.seed": 1 }));
try {
  const page = await editor.start();
  await pictureEditor(new Workbench(page));
  await pictureReport(page, editor.workspace);
} finally {
  await editor.stop();
}
