// The order in which the executable is looked for.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { findExecutable } from "../src/executable.ts";

const root = mkdtempSync(path.join(tmpdir(), "stan-ls-executable-"));
after(() => rmSync(root, { recursive: true }));

function install(folder: string, mode = 0o755): string {
  mkdirSync(path.join(root, folder), { recursive: true });
  writeFileSync(path.join(root, folder, "stan-ls"), "", { mode });
  return path.join(root, folder, "stan-ls");
}

const [bundled, onPath, inWorkspace] = ["extension/bin", "path", "workspace/tools"].map((folder) =>
  install(folder),
);
install("not-executable", 0o644);
const places = {
  setting: "",
  extensionFolder: `${root}/extension`,
  trustedFolder: `${root}/workspace`,
  searchPath: `${root}/not-executable:${root}/path`,
};

test("the setting comes first, then the extension's own, then the PATH", () => {
  assert.equal(findExecutable({ ...places, setting: "tools/stan-ls" }), inWorkspace);
  assert.equal(findExecutable({ ...places, setting: "stan-ls" }), onPath);
  assert.equal(findExecutable(places), bundled);
  assert.equal(findExecutable({ ...places, extensionFolder: root }), onPath);
});

test("a wrong setting is an error, not a reason to look elsewhere", () => {
  assert.throws(
    () => findExecutable({ ...places, setting: `${root}/path` }),
    /stan.serverPath names/,
  );
});

test("no relative path leads into an untrusted workspace", () => {
  process.chdir(`${root}/workspace`);
  const untrusted = { ...places, extensionFolder: root, trustedFolder: undefined };
  assert.throws(
    () => findExecutable({ ...untrusted, setting: "tools/stan-ls" }),
    /not an executable/,
  );
  assert.throws(() => findExecutable({ ...untrusted, searchPath: "tools" }), /not on the PATH/);
});
