// In a real VS Code, Stan inside a Quarto file and a Python script. The tests share a window.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { CodeServer } from "./code-server.ts";
import { eventually, Workbench } from "./workbench.ts";

const POST = `# Coins

\`\`\`{stan}
parameters { real z; }
model { z ~ std_normal(); }
\`\`\`

\`\`\`{stan}
#| label: coin
data {
  int heads;
}
parameters {
  real<lower=0, upper=1> p;
}
model {
  heads ~ binomial(10, p)
}
\`\`\`
`;
const SCRIPT = `code = """
    parameters { vector[3] a; }  // it's a's
    model { a ~ normal(a + 1, 1); }
"""
after = "text"
`;

const editor = new CodeServer();
let window: Workbench;

before(async () => {
  editor.write("post.qmd", POST);
  editor.write("tosses.json", '{"heads": 8}');
  editor.write("fit.py", SCRIPT);
  // Quarto's extension would give the file a grammar that is built on Markdown's.
  editor.write(".vscode/settings.json", '{"files.associations": {"*.qmd": "markdown"}}');
  window = new Workbench(await editor.start());
});
afterEach((context) => window.screenshot(context.name.replaceAll(/\W+/g, "-")));
after(() => editor.stop());

function colourOf(word: string): Promise<string | null> {
  const token = window.editor.locator("span span", { hasText: word }).first();
  return token.getAttribute("class").then((names) => names?.match(/mtk\d+/)?.[0] ?? null);
}

test("a chunk of a Quarto file is coloured, mended and run with its own data", async () => {
  await window.page.getByRole("treeitem", { name: "post.qmd" }).dblclick();
  await window.sees(".squiggly-error");
  await eventually(async () => assert.notEqual(await colourOf("real"), await colourOf("model")));
  await window.append(17, ";");
  await window.page.locator(".squiggly-error").first().waitFor({ state: "detached" });
  await window.sees(".statusbar-item", "post.qmd#coin: No data file");
  await window.page.locator(".codelens-decoration a", { hasText: "Run model" }).last().click();
  await window.row("tosses.json").click();
  await window.sees(".tab", "Results of post.qmd#coin");
  // The posterior is beta(9, 3).
  await window.sees(".view-line", /upper=1>\sp.*0\.7[3-7]/);
});

test("the chunk's hint and results follow a new prior", async () => {
  await window.page.getByRole("tab", { name: /^post.qmd/ }).click();
  await window.append(17, " p ~ beta(1, 49);");
  // The posterior is now beta(9, 51).
  await window.sees(".view-line", /p\s≈\s0\.1[45]/);
  // Markdown wraps long lines, hints included.
  await window.sees(".view-lines", /was\s*0\.7/);
  await window.seesInPanel("#moved", /p: 0\.7.*→ 0\.1/);
});

test("a string of Python gets colours, hints and formatting, and its script is left alone", async () => {
  await window.open("fit.py");
  await window.sees(".view-line", /a\s\+\s1.*\[3\]/);
  await eventually(async () => assert.notEqual(await colourOf("vector"), await colourOf("text")));
  assert.equal(await colourOf("after"), await colourOf("code"));
  await window.command("Stan: Format Programs in This File");
  await window.sees(".view-line", /^\s+vector\[3\]\sa;$/);
  await window.command("File: Save");
  const formatted = SCRIPT.replaceAll("{ ", "{\n      ")
    .replaceAll(" }", "\n    }")
    .replace("  //", " //");
  await eventually(() =>
    assert.equal(readFileSync(`${editor.workspace}/fit.py`, "utf8"), formatted),
  );
});
