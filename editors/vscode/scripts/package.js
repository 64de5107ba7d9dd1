// Builds a .vsix with the stan-ls executable inside.
//
//   npm run package -- [--binary FILE | --no-binary] [--target linux-x64] [--out FILE]
//
// Without --binary it has Cargo build one. With --no-binary the extension looks on the PATH.

import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const extension = path.dirname(import.meta.dirname);
const repository = path.resolve(extension, "../..");
const { values: options } = parseArgs({
  options: {
    binary: { type: "string" },
    "no-binary": { type: "boolean" },
    target: { type: "string", default: `${process.platform}-${process.arch}` },
    out: { type: "string" },
  },
});
const target = options["no-binary"] ? undefined : options.target;

/** npm moves to this package's folder, but a path starts where the user typed it. */
function typedPath(text) {
  return path.resolve(process.env.INIT_CWD ?? ".", text);
}

function buildBinary() {
  const messages = execFileSync(
    "cargo",
    ["build", "--locked", "--release", "--bin=stan-ls", "--message-format=json-render-diagnostics"],
    { cwd: repository, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], maxBuffer: 2 ** 28 },
  );
  const artifacts = messages
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return artifacts.findLast((artifact) => artifact.executable).executable;
}

const bin = path.join(extension, "bin");
rmSync(bin, { recursive: true, force: true });
mkdirSync(bin);
if (target) {
  const inside = path.join(bin, target.startsWith("win32") ? "stan-ls.exe" : "stan-ls");
  copyFileSync(options.binary ? typedPath(options.binary) : buildBinary(), inside);
  chmodSync(inside, 0o755);
}
copyFileSync(path.join(repository, "LICENSE"), path.join(extension, "LICENSE"));

await build({
  entryPoints: [path.join(extension, "src/extension.ts")],
  outfile: path.join(extension, "dist/extension.cjs"),
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});
await createVSIX({
  cwd: extension,
  packagePath: options.out && typedPath(options.out),
  target,
  dependencies: false,
  allowMissingRepository: true,
  allowUnusedFilesPattern: true,
});
