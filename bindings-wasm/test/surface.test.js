// The packed package's public names, so that none changes by accident.

import assert from "node:assert/strict";
import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SyntaxKind } from "typescript/ast";
import { API, SymbolFlags } from "typescript/sync";
import { Project, ROOT } from "./support/project.js";

const SNAPSHOT = join(ROOT, "testdata/surface/typescript.txt");
const RECORD = "CSRKIT_RECORD_SURFACE";
const TYPES = [SyntaxKind.InterfaceDeclaration, SyntaxKind.TypeAliasDeclaration, SyntaxKind.ClassDeclaration];

const folder = realpathSync(new Project().path("node_modules/csrkit"));
const { exports } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/** In the file's order, since the first condition that fits wins. */
function targets(entry, conditions) {
  if (typeof entry === "string") return [`${conditions} -> ${entry}`];
  return Object.entries(entry).flatMap(([condition, inner]) => targets(inner, `${conditions} ${condition}`));
}

/** In order of name, the text of what a file exports, and of the package's other types that those name. */
function declarations(api, entry) {
  const path = join(folder, entry);
  const program = api.createProgram([path], { types: [] });
  const { checker } = program.getProject();
  const nodesOf = (symbol) =>
    (symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol).declarations
      .filter((handle) => handle.path.toLowerCase().startsWith(folder.toLowerCase()))
      .map((handle) => handle.resolve());
  const print = (node) =>
    api.printer
      .printNode(node)
      .replace(/\/\*[\s\S]*?\*\/|^ *#private;/gm, "")
      .replace(/^\s*(export )?(declare )?/, "")
      .replace(/\s*\n/g, "\n")
      .trim();

  const found = new Map();
  for (const symbol of checker.getExportsOfModule(checker.getSymbolOfSourceFile(path))) {
    found.set(symbol.name, { prefix: "export ", nodes: nodesOf(symbol) });
  }
  const follow = (node) => {
    if (node.kind === SyntaxKind.Identifier && /^[A-Z]/.test(node.text) && !found.has(node.text)) {
      const nodes = nodesOf(checker.getSymbolAtLocation(node)).filter(({ kind }) => TYPES.includes(kind));
      found.set(node.text, { prefix: "", nodes });
    }
    node.forEachChild(follow);
  };
  // The loop also meets what it adds.
  for (const { nodes } of found.values()) nodes.forEach(follow);
  return [...found.keys()].sort().flatMap((name) => {
    const { prefix, nodes } = found.get(name);
    return nodes.map((node) => prefix + print(node));
  });
}

test("the exports and their declarations are as recorded", (context) => {
  const api = new API({ cwd: folder });
  context.after(() => api.close());
  const [main, slim] = [".", "./slim"].map((entry) => declarations(api, exports[entry].types.default));
  assert.deepEqual(declarations(api, exports["."].types.require), main);
  assert.deepEqual(
    main.filter((each) => !slim.includes(each)),
    [],
  );
  const lines = [
    ...targets(exports, "// exports"),
    "\n// csrkit",
    ...main,
    "\n// csrkit/slim has all of that, and",
    ...slim.filter((each) => !main.includes(each)),
    "\n// csrkit/check has the types, InputError, and",
    ...declarations(api, exports["./check"].types.default).filter((each) => each.startsWith("export function")),
    "\n// csrkit/sign has the types, the errors, Policy, and",
    ...declarations(api, exports["./sign"].types.default).filter((each) => !main.includes(each)),
  ];
  const text = `${lines.join("\n")}\n`;
  if (process.env[RECORD] === "1") writeFileSync(SNAPSHOT, text);
  context.diagnostic(`a change that breaks no user is recorded with ${RECORD}=1`);
  assert.deepEqual(text.split("\n"), readFileSync(SNAPSHOT, "utf8").split("\n"));
});
