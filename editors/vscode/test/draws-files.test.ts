// Saving draws replaces only earlier draws.

import assert from "node:assert/strict";
import { test } from "node:test";
import { findClashes } from "../src/draws-files.ts";

const WANTED = ["sales_1.csv", "sales_1_config.json"];
const OUR_DRAWS = "# model = sales_model\n# generator = stan-ls 0.1.0\nlp__,mu\n-1,2\n";

function settings(output: object): string {
  const program = [{ path: "sales.stan", text: "// A long program.\n".repeat(500) }];
  return JSON.stringify({ stan_major_version: "2", output, stan_ls: { program } });
}

function clashesWith(files: Record<string, string | Error>) {
  return findClashes(WANTED, Object.keys(files), async (name) => {
    const content = files[name] ?? "";
    if (content instanceof Error) throw content;
    return Buffer.from(content);
  });
}

test("every chain of an earlier run is replaced, and no file of the user's", async () => {
  const earlier = {
    "sales_1.csv": OUR_DRAWS,
    "sales_5.csv": OUR_DRAWS.replaceAll("\n", "\r\n"),
    "sales_5_config.json": settings({ file: "sales_5.csv" }),
  };
  const others = {
    "sales_2023.csv": "month,sold\n1,20\n",
    "sales_2024.csv": `note\n${OUR_DRAWS}`,
    "sales_2023_config.json": '{"currency": "EUR"}',
    "sales_6.csv": "# model = sales_model\n# stanc_version = stanc3\nlp__,mu\n-1,2\n",
    "sales_6_config.json": settings({ file: "sales_6.csv", refresh: 100 }),
    "costs_1.csv": OUR_DRAWS,
  };
  const clashes = await clashesWith({ ...earlier, ...others });
  assert.deepEqual(clashes, { earlier: Object.keys(earlier), foreign: [] });
});

test("another file under a name that the draws need is in the way", async () => {
  for (const content of ["month,sold\n", "", new Error("a folder")]) {
    for (const name of [...WANTED, "Sales_1.csv"]) {
      assert.deepEqual(await clashesWith({ [name]: content }), { earlier: [], foreign: [name] });
    }
  }
});
