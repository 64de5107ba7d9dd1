// The grammar, run by the tokenizer that VS Code uses.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const read = (file: string) => readFileSync(new URL(file, import.meta.url), "utf8");

await oniguruma.loadWASM(
  readFileSync(new URL(import.meta.resolve("vscode-oniguruma/release/onig.wasm"))),
);
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async (scope) =>
    JSON.parse(read(`../syntaxes/${scope.replace("source.", "")}.tmLanguage.json`)),
});
const stan = await registry.loadGrammar("source.stan");
const bugs = await registry.loadGrammar("source.bugs");

function scopeOf(line: string, token: string, grammar = stan): string | undefined {
  const tokens = grammar?.tokenizeLine(line, null).tokens;
  return tokens
    ?.find((found) => line.slice(found.startIndex, found.endIndex) === token)
    ?.scopes.at(-1);
}

test("each kind of token has its scope", () => {
  for (const [line, token, scope] of [
    ["transformed data {", "transformed data", "keyword.control.block"],
    ["data {", "data", "keyword.control.block"],
    ["real f(data real x) {", "data", "storage.modifier"],
    ["real<lower=0> x;", "lower", "storage.modifier"],
    ["real data_real2;", "data_real2", "variable.other"],
    ["x = 1_000.5e-3i;", "1_000.5e-3i", "constant.numeric"],
    ["x = a .* b';", ".*", "keyword.operator"],
    ["x = a %/% b;", "%/%", "keyword.operator"],
    ["y ~ normal(0, 1) T[0, ];", "normal", "entity.name.function"],
    ["y ~ normal(0, 1) T[0, ];", "T", "keyword.other.truncation"],
    ["x = T[1];", "T", "variable.other"],
    ["jacobian += x;", "jacobian", "keyword.other"],
    ['print("a // b\\", x);', '"a // b\\"', "string.quoted.double"],
    ["x = 1; // for", "// for", "comment.line.double-slash"],
    ["/* a */ for", "for", "keyword.control"],
    ["#include <parts.stan>", "<parts.stan>", "string.other.path"],
    ["# old", "# old", "comment.line.number-sign"],
  ]) {
    assert.equal(scopeOf(line, token), `${scope}.stan`, `${token} in ${line}`);
  }
});

test("each kind of token in BUGS has its scope", () => {
  for (const [line, token, scope] of [
    ["model{", "model", "keyword.control.block"],
    ["x <- my.data", "my.data", "variable.other"],
    ["var.x <- 1", "var.x", "variable.other"],
    ["for (t in 1:T) {", "in", "keyword.control"],
    ["for (t in 1:T) {", "T", "variable.other"],
    ["y ~ dgen.gamma(1, 2, 3)T(0, )", "dgen.gamma", "entity.name.function"],
    ["y ~ dnorm(0, 1)T(0, )", "T", "keyword.other.truncation"],
    ["b.2 <- 1.0E-6", "1.0E-6", "constant.numeric"],
    ["y<-x %*% b", "<-", "keyword.operator"],
    ["x <- 1 # for", "# for", "comment.line.number-sign"],
  ]) {
    assert.equal(scopeOf(line, token, bugs), `${scope}.bugs`, `${token} in ${line}`);
  }
});

test("both editors know every type that the parser knows", () => {
  const table =
    read("../../../crates/language/syntax/src/words.rs").match(/^types! \{.*?^\}/ms)?.[0] ?? "";
  const types = table.match(/(?<=")\w+(?=")/g) ?? [];
  const vimTypes = read("../../nvim/syntax/stan.vim")
    .match(/(?<=keyword stanType ).*/g)
    ?.join(" ")
    .split(" ");
  assert.ok(types.includes("simplex"));
  for (const type of types) {
    assert.equal(scopeOf(`${type} x;`, type), "storage.type.stan", type);
    assert.ok(vimTypes?.includes(type), type);
  }
});
