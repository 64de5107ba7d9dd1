// In a real VS Code, results follow edits and the data follows its model. The tests share a window.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { CodeServer } from "./code-server.ts";
import { eventually, Workbench } from "./workbench.ts";

const COIN = `#include inputs.stan
parameters {
  real<lower=0, upper=1> p;
}
model {
  p ~ beta(1, 1);
  heads ~ binomial(N, p);
}
`;

const editor = new CodeServer();
let window: Workbench;

before(async () => {
  editor.write("inputs.stan", "data {\n  int<lower=0> N;\n  int heads;\n}\n");
  editor.write("a-coin.stan", COIN);
  editor.write("coin.stan", COIN);
  editor.write("tosses.Rdump", "heads <- 2\nN <- 10\n");
  editor.write("../saved/notes.txt", "");
  editor.write("old.stan", "model {\n  real x[2];\n  x[1] <- 1;\n}\n");
  window = new Workbench(await editor.start());
});
afterEach((context) => window.screenshot(context.name.replaceAll(/\W+/g, "-")));
after(() => editor.stop());

/** The mean of `p` in the first file of draws. */
function savedMean(): number {
  const rows = readFileSync(`${editor.home}/saved/coin_1.csv`, "utf8")
    .split("\n")
    .filter((line) => /^-?\d/.test(line));
  return rows.reduce((sum, row) => sum + Number(row.split(",").at(-1)), 0) / rows.length;
}

test("the status bar follows the settings, and an include its last model", async () => {
  await window.page.getByRole("treeitem", { name: "coin.stan", exact: true }).dblclick();
  await window.sees(".statusbar-item", "No data file");
  editor.write("stan-ls.toml", "[data]\n'coin.stan' = 'survey.data.json'\n");
  await window.sees(".statusbar-item", "survey.data.json");
  await window.open("inputs.stan");
  await window.page.locator(".statusbar-item", { hasText: "coin.stan: survey" }).click();
  await window.row("tosses.Rdump").click();
  await window.sees(".statusbar-item", /\scoin.stan: tosses.Rdump/);
  await window.press("Run Model");
  await window.sees(".tab", "Results of coin.stan");
});

test("a prior is edited, and the hint and the panel say what moved", async () => {
  await window.page.getByRole("tab", { name: /^coin.stan/ }).click();
  // The posterior goes from beta(3, 9) to beta(51, 9).
  await window.sees(".view-line", /p\s≈\s0\.2[456]/);
  await eventually(() =>
    window.panel.locator("input[type=checkbox]").first().setChecked(true, { timeout: 3000 }),
  );
  await window.editor.click();
  await window.retype(6, "p ~ beta(49, 1);");
  await window.sees(".view-line", /p\s≈\s0\.8[45].*was\s0\.2/);
  await window.seesInPanel("#moved", /p: 0\.2.*→ 0\.8/);
  await eventually(async () =>
    assert.ok(await window.panel.locator("input[type=checkbox]").first().isChecked()),
  );
  assert.ok(await window.panel.locator("#outdated").isHidden());
  const name = window.editor
    .locator(".view-line", { hasText: "beta" })
    .getByText("p", { exact: true });
  assert.match(await window.hover(name), /Posterior\s+Mean\s+SD\s+90%\sinterval/);
});

test("the draws that were shown are saved, though a run ends while the dialog is open", async () => {
  await window.command("Stan: Save Draws");
  await window.row("..").waitFor();
  await window.seesInPanel("#toolbar", "Save draws");
  await eventually(async () => assert.equal(await window.panel.locator("#moved").count(), 0));
  editor.write("tosses.Rdump", "heads <- 2\nN <- 450\n");
  await window.seesInPanel("#moved", /→ 0\.10/);
  await window.answerPath(`${editor.home}/saved/`);
  await window.sees(".notification-toast", "Saved the draws");
  assert.ok(Math.abs(savedMean() - 0.85) < 0.02, `the mean is ${savedMean()}`);
  const left = () => readdirSync(editor.home).filter((name) => name.startsWith("stan-ls-draws-"));
  await eventually(() => assert.deepEqual(left(), []));
});

test("unsaved text of an R dump is followed", async () => {
  await window.open("tosses.Rdump");
  await window.retype(2, "N <- 50");
  await window.seesInPanel("#moved", /→ 0\.5[01]/);
  await window.command("File: Save");
});

test("a mistake marks the hint, the results and the graph, until it is mended", async () => {
  await window.page.getByRole("tab", { name: /^coin.stan/ }).click();
  await window.retype(6, "p ~ beta(nope, 1);");
  await window.sees(".view-line", /out\sof\sdate:\sp\s≈/);
  await window.seesInPanel("#outdated", "Out of date: the model has errors");
  await window.screenshot("outdated");
  await window.retype(6, "p ~ beta(7, 1);");
  await window.press("Show Model Graph");
  await window.seesInPanel("body > svg text", "beta(7, 1)");
  await window.editor.click();
  await window.retype(6, "p ~ beta(nope, 1);");
  await window.seesInPanel("#outdated", "Out of date: the model has errors");
  await window.retype(6, "p ~ beta(8, 1);");
  await window.seesInPanel("body > svg text", "beta(8, 1)");
  assert.ok(await window.panel.locator("#outdated").isHidden());
  await window.command("File: Revert File");
});

test("the chosen data follows a renamed model and a renamed file", async () => {
  for (const [old, name] of [
    ["coin.stan", "penny.stan"],
    ["tosses.Rdump", "flips.Rdump"],
  ] as const) {
    await window.page.getByRole("treeitem", { name: old, exact: true }).click();
    await window.page.keyboard.press("F2");
    await window.page.locator(".explorer-item input").fill(name);
    await window.page.keyboard.press("Enter");
    await window.sees(".tab", name);
  }
  await window.open("penny.stan");
  await window.sees(".statusbar-item", /^\s*flips.Rdump/);
});

test("the menu of quick fixes can fix everything", async () => {
  await window.open("old.stan");
  await window.append(2, "");
  await window.page.keyboard.press("Shift+Home");
  await eventually(async () => {
    await window.page.keyboard.press("Control+.");
    await window.page
      .locator(".action-widget", { hasText: "Apply all safe fixes" })
      .waitFor({ timeout: 3000 });
  });
});
