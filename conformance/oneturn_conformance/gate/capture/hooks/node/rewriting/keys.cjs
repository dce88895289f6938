// Taps the values that keys are asked of. A *path* lists the keys that are asked in turn; null stands for each item.
"use strict";
const { walk } = require("./parser.cjs");
const { isCall, isCounter, isFunction, isMember, readKey } = require("./syntax.cjs");

const NEVER_AN_ANSWER = /^(console|process|module|exports|require|globalThis|Math|JSON|Object|Array|Number|String|Symbol|Date|Promise|Reflect|Buffer|__vite?_\w+|import_\w+)$/;
const GIVES_ITEMS = /^(map|flatMap|forEach|filter|find|findLast|findIndex|some|every)$/;

const isAssigned = (node) => node.parent.left === node && node.parent.operator === "=";
const isSpelt = (node) => isMember(node) && readKey(node) !== undefined;

function listPaths(pattern) {
  if (pattern?.type === "AssignmentPattern") return listPaths(pattern.left);
  const under = (key, inner) => [[key], ...listPaths(inner).map((path) => [key, ...path])];
  if (pattern?.type === "ArrayPattern") {
    return pattern.elements.flatMap((each, index) => (each && each.type !== "RestElement" ? under(index, each) : []));
  }
  if (pattern?.type !== "ObjectPattern") return [];
  return pattern.properties.flatMap((each) => (readKey(each) === undefined ? [] : under(readKey(each), each.value)));
}

const listItemPaths = (pattern) => listPaths(pattern).map((path) => [null, ...path]);

function watchPaths(edits, node, value, paths, details) {
  if (paths.length && value && value.type !== "SpreadElement") edits.watch("keys", node, [value], { paths, ...details });
}

// One tap serves a whole chain, such as `mail.sender.name.trim()`.
function watchChain(edits, first) {
  const { object } = first;
  if (NEVER_AN_ANSWER.test(object.name) || /^(MetaProperty|Literal|TemplateLiteral|ArrayExpression)$/.test(object.type)) return;
  let last = first;
  const path = [readKey(first)];
  while (last.parent.object === last && isSpelt(last.parent)) path.push(readKey((last = last.parent)));
  if (isAssigned(last)) path.pop();
  if (!path.length || (path[0] === "length" && last.parent.parent?.type === "ForStatement")) return;
  const isCalled = last.parent.callee === last;
  const callback = isCalled && GIVES_ITEMS.test(path.at(-1)) && last.parent.arguments[0];
  const ofItems = listItemPaths(callback?.params?.[0]).map((rest) => [...path.slice(0, -1), ...rest]);
  watchPaths(edits, last, object, [path, ...ofItems], { method: isCalled ? path.at(-1) : undefined });
}

// The patterns among the parameters of each function that has a name in this file.
function listParameters(tree) {
  const parameters = new Map();
  walk(tree, (node) => {
    const name = isFunction(node) && (node.id ?? node.parent.id)?.name;
    if (name) parameters.set(name, node.params.map(listPaths));
  });
  return parameters;
}

function watchKeys(edits, node, parameters) {
  if (isSpelt(node)) {
    if (!isSpelt(node.object)) watchChain(edits, node);
  } else if (isMember(node)) {
    if (node.computed && !isAssigned(node) && !isCounter(node.property)) edits.watch("index", node, [node.object, node.property]);
  } else if (node.type === "VariableDeclarator" || node.type === "AssignmentExpression") {
    watchPaths(edits, node, node.init ?? node.right, listPaths(node.id ?? node.left));
  } else if (node.type === "ForOfStatement" && !node.await) {
    watchPaths(edits, node.right, node.right, [[null], ...listItemPaths(node.left.declarations?.[0].id ?? node.left)]);
  } else if (isCall(node)) {
    parameters.get(node.callee.name)?.forEach((paths, index) => watchPaths(edits, node, node.arguments[index], paths));
  }
}

module.exports = { listParameters, listPaths, watchKeys };
