// Parses with the acorn that Node bundles for its own use, so it knows the syntax that this Node runs.
"use strict";
const Module = require("node:module");
const { compileFunction } = require("node:vm");
const { callQuietly, readBundled } = require("../internals.cjs");

const acorn = {};
compileFunction(readBundled("internal/deps/acorn/acorn/dist/acorn"), ["exports", "module"])(acorn, {});

// Returns the tree, with a `parent` in each node, and the tokens.
function parse(code, isModule) {
  function parseAs(sourceType) {
    const tokens = [];
    const options = { ecmaVersion: "latest", allowReturnOutsideFunction: sourceType === "script" };
    return { tree: acorn.parse(code, { ...options, sourceType, onToken: tokens }), tokens };
  }
  let parsed;
  try {
    parsed = parseAs(isModule ? "module" : "script");
  } catch {
    parsed = parseAs(isModule ? "script" : "module");
  }
  walk(parsed.tree, (node) => listChildren(node).forEach((child) => (child.parent = node)));
  return parsed;
}

function listChildren(node) {
  if (!node.children) {
    const members = Object.keys(node).filter((key) => key !== "parent");
    node.children = members.flatMap((key) => node[key]).filter((each) => each instanceof acorn.Node);
  }
  return node.children;
}

// Visits parents before their children. If `visit` returns false, the children are left out.
function walk(node, visit) {
  if (visit(node) !== false) for (const child of listChildren(node)) walk(child, visit);
}

// Node's own way to run TypeScript. Stripping keeps every position, and a transformation brings a source map.
function stripTypes(source) {
  const transforms = /transform-types/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`);
  const options = transforms ? { mode: "transform", sourceMap: true } : {};
  return callQuietly(() => Module.stripTypeScriptTypes(source, options));
}

module.exports = { parse, stripTypes, walk };
