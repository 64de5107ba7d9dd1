// The report tells the truth about huge, tiny, missing and thinned numbers.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { call, openReport, write } = require("./browser.js");

/** Evenly spread over 0 to 1, in a jumbled order. */
const uniform = (draw, chain) => ((draw + 0.37 * chain + 0.5) * 0.6180339887498949) % 1;

/** The command that summarises chains whose columns are functions of the draw and the chain. */
function summary(columns, length = 200, chains = 2) {
  const all = { lp__: uniform, ...columns };
  const file = (_, chain) => {
    const line = (_, draw) => Object.values(all).map((value) => value(draw, chain));
    const lines = [Object.keys(all), ...Array.from({ length }, line)];
    return write(`chain${chain + 1}.csv`, `${lines.join("\n")}\n`);
  };
  return ["summary", ...Array.from({ length: chains }, file)];
}

async function type(page, label, text) {
  await page.getByLabel(label).fill(text);
  await page.getByLabel(label).press("Enter");
}

async function marks(locator) {
  return (await locator.first().getAttribute("d")).match(/M/g)?.length ?? 0;
}

const EXTREMES = {
  huge: (...at) => 2.5e9 + 3e6 * (uniform(...at) - 0.5),
  negative: (...at) => -123456 + uniform(...at),
  heavy: (draw, chain) => (draw % 10 === 0 ? 1e7 : 8.14 + uniform(draw, chain)),
};

test("the table has the terminal's digits", async (context) => {
  const command = summary(EXTREMES);
  const [page, printed] = [await openReport(context, command), call(command)];
  const shown = {};
  for (const name of Object.keys(EXTREMES)) {
    const cells = await page
      .locator("#table tr", { hasText: name })
      .locator("td")
      .allTextContents();
    shown[name] = cells.slice(0, -1).map((cell) => cell.replace("−", "-"));
    const line = printed.split("\n").find((line) => line.startsWith(name));
    assert.deepEqual(shown[name], line.split(/ +/).slice(0, 10));
  }
  assert.ok(Math.abs(shown.huge[6] - shown.huge[4] - 2.7e6) < 1e5, String(shown.huge));
  assert.match(shown.heavy[5], /^8\.\d\d+$/);
});

test("no label of an axis is clipped or covers another, and R-hat stays in view", async (context) => {
  for (const width of [1280, 360]) {
    const page = await openReport(context, summary(EXTREMES), width);
    await type(page, "Choose a quantity", "negative");
    await page
      .getByLabel("Trace of negative")
      .getByText(/^−12345\d/)
      .first()
      .waitFor();
    await page.getByLabel("negative against huge").waitFor();
    const faults = await page.locator("svg.plot").evaluateAll((plots) =>
      plots.flatMap((plot) => {
        const frame = plot.getBoundingClientRect();
        const texts = [...plot.querySelectorAll("text:not(.haloed):not(.name)")];
        const boxes = texts.map((text) => text.getBoundingClientRect());
        const covers = (a, b) => a !== b && a.top === b.top && a.left < b.right && b.left < a.right;
        const isFaulty = (box) =>
          box.left < frame.left - 0.5 ||
          box.right > frame.right + 0.5 ||
          boxes.some((it) => covers(box, it));
        return texts.filter((_, place) => isFaulty(boxes[place])).map((text) => text.textContent);
      }),
    );
    assert.deepEqual(faults, []);
    const rHat = await page.locator("#table").getByRole("button", { name: "R-hat" }).boundingBox();
    assert.ok(rHat.x + rHat.width <= width, `R-hat ends at ${rHat.x + rHat.width}`);
  }
});

test("draws far below the median keep their places", async (context) => {
  // Its logarithm is uniform over 600 powers of ten, so its histogram there is level.
  const page = await openReport(
    context,
    summary({ tiny: (...at) => 10 ** (300 - 600 * uniform(...at)) }, 2000),
  );
  const bars = await page.getByLabel("Histogram of tiny").locator(".bars").getAttribute("d");
  const heights = [...bars.matchAll(/v-([\d.]+)/g)]
    .map(([, height]) => Number(height))
    .slice(1, -1);
  assert.ok(
    heights.length > 24 && Math.min(...heights) > 0.85 * Math.max(...heights),
    String(heights),
  );
});

test("draws that are not finite are counted", async (context) => {
  const odd = (draw, chain) => ["nan", "nan", "-inf"][draw] ?? uniform(draw, chain);
  const page = await openReport(context, summary({ odd }));
  await page.locator("#table").getByText("4 NaN and 2 infinite").waitFor();
  await type(page, "Choose a quantity", "odd");
  await page.locator("#chains").getByText("4 NaN and 2 infinite not shown").waitFor();
});

test("thinning keeps every divergence, and calls no rare event constant", async (context) => {
  const columns = {
    stepsize__: (draw) => (draw % 3000 === 0 ? 0.125 : 0.5),
    divergent__: (draw) => Number(draw % 5000 === 1),
    a: uniform,
    b: (draw, chain) => uniform(3 * draw, chain),
    rare: (draw) => Number(draw === 7),
  };
  const page = await openReport(context, summary(columns, 30_000));
  await page.getByText("One draw in 2 is shown, and every one that diverged.").waitFor();
  const pair = page.getByLabel("b against a");
  assert.equal(await marks(pair.locator(".dots.bad")), 12);
  assert.equal(await marks(pair.locator(".specks")), 20);
  await page.getByText("split steps").waitFor();
  await type(page, "Choose a quantity", "rare");
  await page.getByText("Among all, the mean is 0.00003").waitFor();
});

test("chains that are too short to check get no all-clear", async (context) => {
  write("short.stan", "parameters { real x; } model { x ~ normal(0, 1); }");
  const page = await openReport(context, ["run", "short.stan", "--draws", "3", "--seed", "1"]);
  await page.getByText("too short to be checked").waitFor();
  assert.equal(await page.getByText("No warnings.").count(), 0);
});

test("an element is found as people type it, and an unknown name is said to be", async (context) => {
  const element = (_, place) => {
    const [row, column] = [1 + (place % 20), 1 + Math.floor(place / 20)];
    return [`B.${row}.${column}`, (...at) => place + uniform(...at)];
  };
  const page = await openReport(
    context,
    summary(Object.fromEntries(Array.from({ length: 240 }, element)), 20),
  );
  await page.getByLabel("Filter by name").fill("B[7, 11]");
  assert.deepEqual(await page.locator("#table tbody td:first-child").allTextContents(), [
    "B[7,11]",
  ]);
  await type(page, "Choose a quantity", "B[ 7, 11 ]");
  await page.getByLabel("Trace of B[7,11]").waitFor();
  await type(page, "Find an element", "B[7, 11]");
  await page.locator("#intervals text.found", { hasText: "B[7,11]" }).waitFor();
  await type(page, "Find an element", "B[7, 99]");
  await page.getByText("The report has no quantity B[7, 99].").waitFor();
});

test("every one of twenty chains is shown", async (context) => {
  const columns = { stepsize__: () => 0.5, energy__: uniform, x: uniform };
  const page = await openReport(context, summary(columns, 50, 20));
  await page.getByLabel("Ranks of x").waitFor();
  assert.equal(await page.getByLabel("Ranks of x").locator(".bars").count(), 20);
  await page.locator("#sampler").getByLabel("Next").click();
  await page.getByText("Energy in chain 20").waitFor();
});
