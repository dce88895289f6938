// Turns a file's code into code that does the same and reports on it. edits.cjs explains sites and taps.
"use strict";
const { guards } = require("../guards/names.cjs");
const { isPredicate, watchBranch } = require("./branches.cjs");
const { watchComparison } = require("./comparisons.cjs");
const { Edits } = require("./edits.cjs");
const { listParameters, watchKeys } = require("./keys.cjs");
const { parse, stripTypes, walk } = require("./parser.cjs");
const { Origins } = require("./source_maps.cjs");
const { guardFunction, isStatement, watchCatch, watchStatement } = require("./statements.cjs");
const { findAround, isFunction } = require("./syntax.cjs");
const { watchTools } = require("./tools.cjs");

function isInFunction(node) {
  return Boolean(isFunction(node.parent) || findAround(node, (each) => isFunction(each.parent)));
}

function attempt(source, { path, key, format, isLibrary }, isCautious) {
  const code = format.endsWith("typescript") ? stripTypes(source) : source;
  const isModule = format.startsWith("module");
  const { tree, tokens } = parse(code, isModule);
  const origins = new Origins(code, path, code.length === source.length ? source : code);
  const edits = new Edits({ code, tree, tokens, origins, key, isLibrary });
  const parameters = listParameters(tree);
  const isScript = format === "script"; // whose last statement gives its value, so its top level is left alone

  if (!isLibrary && !isScript && tree.body.length) {
    edits.surround({ start: -1, end: tree.body.at(-1).end }, "", `;${edits.handle}.at=void 0;`);
  }
  walk(tree, (node) => {
    if (!isFunction(node) || isPredicate(node)) node.branch ??= node.parent?.branch;
    if (!isLibrary && guards.length) watchTools(edits, node);
    if (!isLibrary) {
      if (isFunction(node)) guardFunction(edits, node, isCautious);
      else if (node.type === "CatchClause") watchCatch(edits, node);
      else if (node.parent && isStatement(node) && (!isScript || isInFunction(node))) watchStatement(edits, node);
    }
    watchBranch(edits, node);
    watchComparison(edits, node);
    watchKeys(edits, node, parameters);
  });
  const rewritten = edits.apply();
  parse(rewritten, isModule);
  return { code: rewritten, table: edits.table };
}

// Raises if the code cannot be rewritten.
function rewrite(source, file) {
  try {
    return attempt(source, file, false);
  } catch {
    return attempt(source, file, true);
  }
}

module.exports = { rewrite };
