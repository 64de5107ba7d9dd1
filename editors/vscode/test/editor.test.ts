// Uses the packaged extension in a real VS Code, as a person would. The tests share one window.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { after, afterEach, before, test } from "node:test";
import { CodeServer, EXECUTABLE } from "./code-server.ts";
import { eventually, Workbench } from "./workbench.ts";

const COIN = `data {
  int N;
  int heads;
}
transformed data {
  print("tosses: ", N);
  if (N > 100) reject("too many, see [this](command:stan.restart)");
}
parameters {
  real<lower=0, upper=1> p;
}
model {
  heads ~ binomial(N, p);
}
`;

const editor = new CodeServer();
const workspaceServerRan = path.join(editor.home, "workspace-server-ran");
let window: Workbench;

before(async () => {
  editor.write("coin.stan", COIN);
  editor.write("sure.stan", COIN.replace("model {", "model {\n  p ~ beta(900, 100);"));
  editor.write("coin.data.json", '{"N": 10, "heads": 2}');
  editor.write("new models/toss.stan", COIN);
  editor.write("data/tosses.R", "N <- 8\nheads <- 4\n");
  editor.write("new models/birds.stan", "data {\n  int N;\n  vector<lower=0>[N] mass;\n}\n");
  editor.write("new models/masses.csv", "site,mass\nSkye,2\nRoss,3");
  editor.write("more-tosses.json", '{"heads": 18, "N": 20}');
  editor.write(
    "flat.stan",
    "parameters {\n  real<lower=0, upper=1> p;\n  real unbounded;\n}\nmodel {\n}\n",
  );
  editor.write("slow/stan-ls.toml", "[run]\nchains = 1\nwarmup = 1000000000\n");
  editor.write("slow/slow.stan", "parameters {\n  real x;\n}\nmodel {\n  x ~ normal(0, 1);\n}\n");
  const script = `#!/bin/sh\ntouch '${workspaceServerRan}'\nexec '${EXECUTABLE}' "$@"\n`;
  const serverPath = editor.write("own-server.sh", script, 0o755);
  editor.write(".vscode/settings.json", JSON.stringify({ "stan.serverPath": serverPath }));
  window = new Workbench(await editor.start());
});
afterEach((context) => window.screenshot(context.name.replaceAll(/\W+/g, "-")));
after(() => editor.stop());

/** The mean of a row of the table in the results panel. */
async function shownMean(name: string): Promise<number> {
  const row = window.panel
    .locator("tbody tr")
    .filter({ has: window.panel.getByText(name, { exact: true }) });
  const text = await row.first().innerText({ timeout: 3000 });
  return Number(text.slice(text.indexOf(name) + name.length).match(/-?\d+\.\d+/)?.[0]);
}

/** Under a flat prior the posterior is beta(heads + 1, N - heads + 1). */
function seesCoinPosterior(heads: number, tosses: number): Promise<void> {
  return eventually(async () => {
    const mean = await shownMean("p");
    assert.ok(Math.abs(mean - (heads + 1) / (tosses + 2)) < 0.02, `the mean is ${mean}`);
  });
}

/** The processes of the executable inside the extension: the server, and one for each run. */
function processCount(): number {
  const commands = execFileSync("ps", ["-e", "-ww", "-o", "args="], { encoding: "utf8" }).split(
    "\n",
  );
  return commands.filter((line) => line.startsWith(`${editor.home}/extensions/`)).length;
}

test("an example shows size hints, its data file and a hover", async () => {
  await window.open("regression.stan");
  await window.sees(".view-line", /N=\d+/);
  await window.sees(".statusbar-item", "regression.data.json");
  const use = window.editor
    .locator(".view-line", { hasText: /height\s~/ })
    .getByText("X", { exact: true });
  assert.match(await window.hover(use), /matrix\[N/);
});

test("a mistake is underlined while typing", async () => {
  await window.append(16, " sigmma ~ normal(0, 1);");
  const underline = window.page.locator(".squiggly-error").first();
  await underline.waitFor({ state: "attached" });
  assert.match(await window.hover(underline), /sigmma/);
  await window.screenshot("mistake");
  await window.command("File: Revert File");
  await underline.waitFor({ state: "detached" });
});

test("a completed call shows its signature", async () => {
  await window.append(16, " sigma ~ lognorma");
  await window.page.keyboard.press("Control+Space");
  await window.page.locator(".suggest-widget .monaco-list-row", { hasText: "lognormal" }).click();
  await window.sees(".parameter-hints-widget.visible", /lognormal\(.*mu/);
  await window.command("File: Revert File");
});

test("the Run button shows the table, and the posterior in the code", async () => {
  await window.press("Run Model");
  const data = JSON.parse(readFileSync(`${editor.workspace}/regression.data.json`, "utf8"));
  const [least, most] = [Math.min(...data.height), Math.max(...data.height)];
  const alpha = await eventually(() => shownMean("alpha"));
  assert.ok(least < alpha && alpha < most, `alpha is ${alpha}`);
  await window.sees(".view-line", /real\salpha.*\d\d\.\d/);
});

test("the verdict and its plots follow the table unasked", async () => {
  await window.panel.getByText("from the model's replicates").waitFor();
  await window.panel.getByLabel("Densities of height and its replicates").waitFor();
  await window.panel.getByLabel("Prior and posterior of sigma").waitFor();
});

test("the draws and the report that are shown can be saved", async () => {
  const folder = path.join(editor.home, "saved");
  editor.write("../saved/regression_5.csv", "# id = 5\n# generator = stan-ls 0.1.0\nlp__\n0\n");
  editor.write("../saved/regression_2023.csv", "height\n170\n");
  await window.panel.getByRole("button", { name: "Save draws" }).click();
  await window.answerPath(`${folder}/`);
  await window.sees(".monaco-dialog-box", "regression_5.csv");
  await window.page.getByRole("button", { name: "Replace", exact: true }).click();
  await window.sees(".notification-toast", "Saved the draws");
  const files = readdirSync(folder)
    .filter((name) => /_\d\.csv$/.test(name))
    .map((name) => path.join(folder, name));
  const { summary } = JSON.parse(
    execFileSync(EXECUTABLE, ["summary", "--format=json", ...files], { encoding: "utf8" }),
  );
  const saved = summary.find((row: { name: string }) => row.name === "sigma").mean;
  assert.equal(files.length, 4);
  assert.ok(existsSync(`${folder}/regression_2023.csv`));
  assert.ok(Math.abs(saved - (await shownMean("sigma"))) < 0.006);

  await window.page.getByRole("tab", { name: "Results of regression.stan" }).click();
  await window.press("Save Report");
  await window.answerPath(`${folder}/fit.html`);
  await eventually(() => assert.match(readFileSync(`${folder}/fit.html`, "utf8"), /<html.*sigma/s));
});

test("the graph opens beside the model", async () => {
  await window.open("regression.stan");
  await window.press("Show Model Graph");
  await window.sees(".tab.active", "Graph of regression.stan");
  await eventually(() =>
    window.panel
      .locator("body > svg text", { hasText: "height" })
      .first()
      .waitFor({ timeout: 3000 }),
  );
});

test("the code lens runs the model, and print() reaches the output", async () => {
  await window.open("coin.stan");
  await window.page.locator(".codelens-decoration a", { hasText: "Run model" }).click();
  await seesCoinPosterior(2, 10);
  await window.sees(".part.panel .view-line", /tosses:\s10/);
});

test("the mode and an approximation are a choice away", async () => {
  await window.open("coin.stan");
  await window.command("Stan: Find the Mode");
  await window.row("Without the Jacobian").click();
  await window.panel.getByText("0.200000").waitFor();
  await window.open("coin.stan");
  await window.command("Stan: Approximate the Posterior");
  await window.row("Laplace").click();
  await window.panel.getByText("Pareto k of the approximation").waitFor();
});

test("the prior, an assessment and a comparison have commands", async () => {
  await window.command("Stan: Draw from the Prior");
  await seesCoinPosterior(0, 0);
  await window.panel.getByText("What the prior predicts").waitFor();
  await window.command("Stan: Assess Model");
  await seesCoinPosterior(2, 10);
  await window.panel.getByText("from the model's replicates").waitFor();
  await window.command("Stan: Compare with Other Models");
  await window.row("sure.stan").click();
  await window.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
  await window.sees(".tab.active", "Comparison of coin.stan");
  await eventually(async () => {
    const table = await window.panel.locator("pre").innerText({ timeout: 3000 });
    assert.match(table, /elpd_diff.*\ncoin.stan +0\.0.*\nsure.stan +-\d/s);
  });
});

test("the key runs the model on the chosen data", async () => {
  await window.page.locator(".statusbar-item", { hasText: "coin.data.json" }).click();
  await window.screenshot("data");
  await window.row("more-tosses.json").click();
  await window.sees(".statusbar-item", "more-tosses.json");
  await window.open("coin.stan");
  await window.page.keyboard.press("Control+Shift+Enter");
  await seesCoinPosterior(18, 20);
});

test("a run uses unsaved data, and its failure is shown as plain text", async () => {
  await window.open("more-tosses.json");
  await window.page.keyboard.press("End");
  await window.page.keyboard.press("ArrowLeft");
  await window.page.keyboard.press("0");
  await window.command("Stan: Run Model");
  await window.sees(".notification-toast", /coin.stan cannot run.*too many/);
  assert.equal(await window.page.locator(".notification-list-item-message a").count(), 0);
  await window.screenshot("failure");
  await window.command("Notifications: Clear All Notifications");
  await window.open("more-tosses.json");
  await window.command("File: Revert File");
});

test("a model without data asks for it, and then runs", async () => {
  await window.page.getByRole("treeitem", { name: "new models", exact: true }).click();
  await window.open("toss.stan");
  await window.press("Run Model");
  await window.page.getByPlaceholder("toss.stan needs a data file").waitFor();
  await window.row("../data/tosses.R").click();
  await seesCoinPosterior(4, 8);
  await window.panel.getByText("toss.stan with tosses.R").waitFor();
});

test("a table can be chosen, and a mistake is underlined in its unsaved text", async () => {
  await window.open("birds.stan");
  await window.page.locator(".statusbar-item", { hasText: "No data file" }).click();
  await window.row("masses.csv").click();
  await window.sees(".view-line", /N=2/);
  await window.open("masses.csv");
  await window.append(3, " g");
  const underline = window.page.locator(".squiggly-error").first();
  await underline.waitFor({ state: "attached" });
  assert.match(await window.hover(underline), /not a number/);
  await window.command("File: Revert File");
});

test("a warning in the results leads to its line", async () => {
  await window.open("flat.stan");
  await window.press("Run Model");
  await eventually(() =>
    window.panel.getByRole("button", { name: "flat.stan:3" }).first().click({ timeout: 3000 }),
  );
  await window.sees(".statusbar-item", "Ln 3,");
});

test("a long run shows progress, and Cancel ends its process", async () => {
  await window.page.getByRole("treeitem", { name: "slow", exact: true }).click();
  await window.open("slow.stan");
  await window.press("Run Model");
  await window.sees(".notification-toast", "Running slow.stan: Warming up");
  await window.screenshot("progress");
  assert.equal(processCount(), 2);
  await window.page.locator(".notification-toast").getByRole("button", { name: "Cancel" }).click();
  await eventually(() => assert.equal(processCount(), 1));
  await window.page
    .locator('.editor-actions [aria-label^="Cancel Run"]')
    .waitFor({ state: "detached" });
});

test("a restarted server has the chosen data", async () => {
  await window.open("coin.stan");
  await window.command("Stan: Restart Server");
  await eventually(async () => {
    await window.press("Run Model");
    await window.page
      .locator(".tab", { hasText: "Results of coin.stan" })
      .waitFor({ timeout: 10_000 });
  });
  await seesCoinPosterior(18, 20);
});

test("a new file runs before it is saved", async () => {
  await window.command("File: New Untitled Text File");
  await window.sees('.monaco-editor.focused[data-uri^="untitled:"]');
  await window.page.keyboard.insertText("parameters { real<lower=3, upper=4> x; }");
  await window.command("Change Language Mode");
  await window.row("Auto Detect").waitFor();
  await window.page.locator(".quick-input-box input").fill("stan");
  await window.row("(stan)").click();
  await window.press("Run Model");
  await eventually(async () => assert.ok(Math.abs((await shownMean("x")) - 3.5) < 0.05));
});

test("the results lead to the settings of a run", async () => {
  await window.panel.getByRole("button", { name: "Run settings" }).click();
  await window.sees(".settings-editor .setting-item-label", "Adapt Delta");
});

test("the workspace chooses the executable only once it is trusted", async () => {
  assert.ok(!existsSync(workspaceServerRan));
  await window.command("Workspaces: Manage Workspace Trust");
  await window.page
    .getByRole("button", { name: /^Trust/ })
    .first()
    .click();
  await eventually(() => assert.ok(existsSync(workspaceServerRan)));
});
