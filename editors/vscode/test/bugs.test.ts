// In a real VS Code, a BUGS model. The tests share a window.

import { after, afterEach, before, test } from "node:test";
import { CodeServer } from "./code-server.ts";
import { Workbench } from "./workbench.ts";

const editor = new CodeServer();
let window: Workbench;

before(async () => {
  editor.write("coin.bug", "model {\n  heads ~ dbni(p.heads, N)\n  p.heads ~ dbeta(1, 1)\n}\n");
  editor.write("coin.data.R", "list(N = 10, heads = 2)\n");
  window = new Workbench(await editor.start());
});
afterEach((context) => window.screenshot(context.name.replaceAll(/\W+/g, "-")));
after(() => editor.stop());

test("a mistake in a BUGS model is marked until it is mended", async () => {
  await window.open("coin.bug");
  await window.sees(".statusbar-item", "BUGS");
  await window.sees(".squiggly-error");
  await window.retype(2, "heads ~ dbin(p.heads, N)");
  await window.page.locator(".squiggly-error").waitFor({ state: "detached" });
});

test("a BUGS model runs under its own names", async () => {
  await window.press("Run Model");
  await window.seesInPanel("tr", /p\.heads\s*0\.2[456]/);
});

test("a BUGS model is converted to Stan", async () => {
  await window.command("Stan: Convert to Stan");
  await window.sees('.monaco-editor[data-uri$="/coin_converted.stan"] .view-line', "binomial");
});
