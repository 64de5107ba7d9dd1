// The report's table, plots and controls.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { folder, openReport } = require("./browser.js");

const DRAWS = 100;
const ELEMENTS = 300;

/** Two chains in which `x[k]` has mean `k`, three draws diverge, and only `stuck` mixes badly. */
function savedChains(length) {
  const places = Array.from({ length: ELEMENTS }, (_, place) => place + 1);
  const names = "lp__,stepsize__,divergent__,energy__,mu,stuck,fixed,missing";
  return [1, 2].map((chain) => {
    const line = (_, draw) => {
      const noise = (phase) => Math.sin(draw * (phase + chain / 7));
      const diverged = Number(chain === 1 && draw % 40 === 0);
      const fixed = [noise(1), 0.5, diverged, noise(2), noise(1.5), 9 * chain + noise(1), 7, "nan"];
      return [...fixed, ...places.map((place) => place + noise(2))].join(",");
    };
    const lines = [
      [names, ...places.map((place) => `x.${place}`)],
      ...Array.from({ length }, line),
    ];
    const file = path.join(folder, `<b>chain${chain}.csv`);
    fs.writeFileSync(file, `${lines.join("\n")}\n`);
    return file;
  });
}

function open(context, length = DRAWS) {
  return openReport(context, ["summary", ...savedChains(length)]);
}

test("the table pages, filters and sorts, and names stay text", async (context) => {
  const page = await open(context);
  assert.equal(await page.locator("#title").textContent(), "<b>chain1.csv and 1 more");
  const names = () => page.locator("#table tbody td:first-child").allTextContents();
  assert.deepEqual((await names()).slice(0, 3), ["lp__", "mu", "stuck"]);
  await page.locator("#table").getByLabel("Next").click();
  assert.equal((await names())[0], "x[16]");
  await page.getByRole("button", { name: "R-hat" }).click();
  assert.equal((await names())[0], "stuck");
  await page.getByRole("button", { name: "mean" }).dblclick();
  await page.getByLabel("Filter by name").fill("x[29");
  assert.deepEqual((await names()).slice(0, 2), ["x[299]", "x[298]"]);
  const mean = await page.locator("#table tbody td").nth(1).textContent();
  assert.ok(Math.abs(mean - 299) < 0.05, mean);
});

test("the plots start at the worst quantity, and follow the reader's choice", async (context) => {
  const page = await open(context);
  await page.getByLabel("Trace of stuck").waitFor();
  const marks = await page.locator("#pairs .dots.bad").first().getAttribute("d");
  assert.equal(marks.match(/M/g).length, 3);
  await page.getByLabel("Energy", { exact: true }).nth(1).waitFor();
  const pick = (name) => page.locator("#table").getByRole("button", { name, exact: true }).click();
  await pick("fixed");
  await page.getByText("The draws are all the same.").waitFor();
  await pick("missing");
  await page.getByText("No draw is a finite number: 200 NaN.").waitFor();
  await pick("x[2]");
  await page.getByLabel("Ranks of x[2]").waitFor();
  await page.getByLabel("Show").selectOption("densities");
  await page.getByLabel("Distribution of x[16]").waitFor();
});

test("a run of one or two draws has a report", async (context) => {
  for (const length of [1, 2]) {
    const page = await open(context, length);
    await page.getByLabel("Posterior intervals").waitFor();
  }
});

test("the editor's theme comes before the system's", async (context) => {
  const page = await open(context);
  const red = () =>
    page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]);
  assert.equal(await red(), "255");
  await page.emulateMedia({ colorScheme: "dark" });
  assert.ok((await red()) < 50);
  await page.evaluate(() => document.body.classList.add("vscode-light"));
  assert.equal(await red(), "255");
});

test("the plots' statistics agree with answers worked on paper", async () => {
  const { autocorrelation, density, rankShares } = await import(
    "../../crates/inference/html-report/page/statistics.js"
  );
  assert.deepEqual(autocorrelation(Float64Array.of(1, 2, 3, 4), 2), [1, 0.25, -0.3]);
  assert.deepEqual(
    rankShares(
      [
        [1, 2],
        [3, 4],
      ],
      2,
    ),
    [
      [1, 0],
      [0, 1],
    ],
  );
  assert.deepEqual(
    rankShares(
      [
        [5, 5],
        [5, 5],
      ],
      2,
    ),
    [
      [0.5, 0.5],
      [0.5, 0.5],
    ],
  );
  const uniform = Array.from({ length: 1600 }, (_, place) => (place + 0.5) / 1600);
  const heights = density(uniform, [0, 1]).map(([, height]) => height);
  assert.ok(Math.max(...heights) / Math.min(...heights) < 1.001);
});
