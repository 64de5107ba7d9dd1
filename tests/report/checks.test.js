// The plots of an assessment and of a prior are drawn. checks.rs tests their numbers.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { openReport, report, write } = require("./browser.js");

const MODEL = `data {
  int N, J;
  array[N] int<lower=1, upper=J> site;
  vector[N] depth, mass;
  array[N] int<lower=0> eggs;
  array[N] int<lower=0, upper=1> alive;
}
parameters { real a; vector[J] u; real<lower=0> sigma; }
model {
  a ~ normal(0, 1); u ~ normal(0, 1); sigma ~ exponential(1);
  mass ~ normal(u[site], sigma);
  eggs ~ poisson_log(2 + a);
  alive ~ bernoulli_logit(a * depth);
}`;
const SITES = ["New Forest", "<b>Ross", "Skye"];
const QUICK = ["nests.stan", "--seed", "1", "--chains", "2", "--draws", "400"];

const line = (_, row) => [
  SITES[row % 3],
  Math.sin(row),
  Math.cos(row * row),
  (row * 7) % 30,
  row % 2,
];
write("nests.stan", MODEL);
write(
  "nests.data.csv",
  ["site,depth,mass,eggs,alive", ...Array.from({ length: 60 }, line)].join("\n"),
);

test("each kind of outcome gets its plots, with labels that stay text", async (context) => {
  const page = await openReport(context, ["assess", ...QUICK]);
  await page.locator(".verdict").getByText("The model does not reproduce").waitFor();
  for (const label of [
    "Densities of mass and its replicates",
    "LOO-PIT of mass",
    "mass against depth",
    "Frequencies of eggs and its replicates",
    "Calibration of alive",
    "Prior and posterior of u[New Forest]",
    "Pareto k by observation",
  ]) {
    await page.getByLabel(label, { exact: true }).waitFor();
  }
  const names = await page.getByLabel("mass by site").locator("text.name").allTextContents();
  assert.deepEqual(names.toSorted(), SITES.toSorted());
  assert.equal(await page.locator('#checks path[d*="NaN"]').count(), 0);
  await page.getByLabel("Filter by name").fill("u[new forest]");
  assert.equal(await page.locator("#table tbody td").first().textContent(), "u[New Forest]");
});

test("the prior's predictions are drawn, without a verdict", async (context) => {
  const page = await openReport(context, ["run", "--prior", ...QUICK]);
  await page.getByText("What the prior predicts").waitFor();
  await page.getByLabel("Densities of mass and its replicates").waitFor();
  assert.equal(await page.locator(".verdict").count(), 0);
});

test("an assessment joins an open page, which keeps the reader's choices", async (context) => {
  const [, findings] = report(["assess", ...QUICK]).match(/id="findings">([^<]*)</);
  const page = await openReport(context, ["run", ...QUICK]);
  assert.ok(await page.locator("#checks").isHidden());
  await page.getByLabel("Filter by name").fill("sigma");
  const send = (detail) => document.dispatchEvent(new CustomEvent("stan-assessed", { detail }));
  await page.evaluate(send, { findings });
  await page.getByLabel("Calibration of alive").waitFor();
  assert.equal(await page.locator("#table tbody tr").count(), 1);
});
