// Small questions about a syntax tree.
"use strict";
const { walk } = require("./parser.cjs");

const isFunction = (node) => /^(Arrow)?Function(Expression|Declaration)$/.test(node?.type);
const isMember = (node) => node?.type === "MemberExpression";
const isCall = (node) => node?.type === "CallExpression";
const isLoop = (node) => /^(For|ForIn|ForOf|While|DoWhile)Statement$/.test(node.type);
const isConstant = (node) => node.type === "Literal" && !node.regex && !node.bigint;

// The expression without what only passes its value on. Compilers write `(0, module.name)(...)` for an import.
function unwrap(node) {
  if (node.type === "ChainExpression") return unwrap(node.expression);
  if (node.type === "AwaitExpression" || node.operator === "void") return unwrap(node.argument);
  return node.type === "SequenceExpression" && isConstant(node.expressions[0]) ? unwrap(node.expressions.at(-1)) : node;
}

// The key of a member or a property, if the source spells it out.
function readKey(node) {
  const key = node.property ?? node.key;
  if (key && isConstant(key)) return key.value;
  return key?.type === "Identifier" && !node.computed ? key.name : undefined;
}

// As in `this.logger.child().info`.
function spell(given) {
  const node = unwrap(given);
  if (isMember(node)) return `${spell(node.object)}.${readKey(node) ?? "?"}`;
  if (isCall(node)) return `${spell(node.callee)}()`;
  return node.type === "ThisExpression" ? "this" : (node.name ?? "?");
}

// Whether this node, or one inside it, passes the test. Nested functions do not run here, so they do not count.
function contains(root, test) {
  let found = false;
  walk(root, (node) => !isFunction(node) && !(found ||= test(node)));
  return found;
}

function listNames(root) {
  const names = new Set();
  walk(root, (node) => {
    const name = isMember(node) ? readKey(node) : node.type === "Identifier" && node.name;
    if (typeof name === "string" && !/^(__|import_)/.test(name)) names.add(name); // those are a compiler's
    return names.size < 12 && !isFunction(node);
  });
  return [...names];
}

// The variables that are declared anywhere inside this node.
function listDeclared(root) {
  const names = new Set();
  walk(root, (node) => {
    const patterns = node.type === "VariableDeclarator" ? [node.id] : (node.params ?? []);
    for (const pattern of patterns) listVariables(pattern).forEach((name) => names.add(name));
  });
  return names;
}

function listVariables(root) {
  const names = new Set();
  walk(root, (node) => {
    const { parent } = node;
    const isKey = !parent?.computed && (parent?.property === node || (parent?.key === node && !parent.shorthand));
    if (node.type === "Identifier" && !isKey) names.add(node.name);
  });
  return [...names];
}

// The nearest ancestor that passes the test, within the same function.
function findAround(node, test) {
  for (let each = node.parent; each && !isFunction(each); each = each.parent) if (test(each)) return each;
  return null;
}

// Whether this is the variable that a `for` loop around it counts with, which no answer sets.
function isCounter(node) {
  const counts = ({ type, update }) => type === "ForStatement" && update && (update.argument ?? update.left)?.name === node.name;
  return node.type === "Identifier" && Boolean(findAround(node, counts));
}

module.exports = {
  contains,
  findAround,
  isCall,
  isConstant,
  isCounter,
  isFunction,
  isLoop,
  isMember,
  listDeclared,
  listNames,
  listVariables,
  readKey,
  spell,
  unwrap,
};
