// Makes the program's own code say which statement is running, so that an exception can be put down to one.
"use strict";
const { watchBackground } = require("./background.cjs");
const { listPaths } = require("./keys.cjs");
const { RUNTIME } = require("./marks.cjs");
const { findCode, findCodeAfter, isQuiet, listFollowing, raises } = require("./skipped_code.cjs");
const { findAround, isCall, isConstant, isFunction, isLoop, unwrap } = require("./syntax.cjs");

const CURRENT = `${RUNTIME}_at`; // in each function, the site of the statement that is running
const ERROR = `${RUNTIME}_error`;
const RUNS_NOTHING = /^(Block|Empty)Statement$|^(Function|Import|ExportAll)Declaration$/;

function isStatement(node) {
  const { parent } = node;
  if (!/(Statement|Declaration)$/.test(node.type) || RUNS_NOTHING.test(node.type) || node.directive !== undefined) return false;
  return !/^(Labeled|Export)/.test(parent.type) && (!isLoop(parent) || parent.body === node);
}

function findSite(edits, statement) {
  if (statement.site === undefined) statement.site = edits.addSite("statement", statement);
  return statement.site;
}

// Sees to it that a `reached` note is written when this statement or expression begins. Returns its position.
function markReached(edits, node) {
  if (!node) return null;
  if (/(Statement|Declaration)$/.test(node.type)) {
    const site = isStatement(node) && findSite(edits, node);
    return site ? Object.assign(site, { isAwaited: true }).at : null;
  }
  const site = edits.addSite("statement", node, { isAwaited: true });
  if (site) edits.surround(node, `(${edits.addTap(site, "begin")}(),`, ")");
  return site?.at ?? null;
}

// The same, for the end of an expression.
function markEvaluated(edits, node) {
  const site = edits.addSite("statement", { start: node.end - 1 }, { isAwaited: true });
  if (site) edits.tap(node, site, "end");
  return site?.at ?? null;
}

// The position of what an exception in this statement would skip.
function findNext(edits, node) {
  if (raises(node)) return markReached(edits, findCodeAfter(node));
  const following = findCode(listFollowing(node));
  if (following || isQuiet(node)) return markReached(edits, following);
  if (node.type === "ReturnStatement") return node.argument && !isConstant(node.argument) ? markEvaluated(edits, node.argument) : null;
  if (node.type !== "ExpressionStatement") return markReached(edits, findCode([node.consequent ?? node.body].flat()));
  // In `send(parse(text))` it is the outer call that is skipped.
  const call = unwrap(node.expression);
  const last = isCall(call) && call.arguments.at(-1);
  const mayRaise = (each) => !isConstant(each) && !isFunction(each) && each.type !== "Identifier";
  return last && last.type !== "SpreadElement" && call.arguments.some(mayRaise) ? markEvaluated(edits, last) : null;
}

// The variable that holds the running statement here. At the top of a module, the file's table has one.
function nameCurrent(edits, node) {
  let scope = node.parent;
  while (scope && !isFunction(scope) && scope.type !== "StaticBlock") scope = scope.parent;
  if (!scope) return `${edits.handle}.at`;
  return scope.isGuarded ? CURRENT : null;
}

function watchStatement(edits, node) {
  const site = findSite(edits, node);
  if (!site) return;
  // A `finally` block runs while the exception is on its way, and must not take the blame.
  const isCleanup = findAround(node, (each) => each.parent?.finalizer === each);
  const current = !isCleanup && nameCurrent(edits, node);
  const begin = `;${current ? `${current}=` : ""}${edits.addTap(site, "begin")}();`;
  const isAlone = !Array.isArray(node.parent.body) && node.parent.type !== "SwitchCase";
  edits.surround(node, isAlone ? `{${begin}` : begin, isAlone ? "}" : "");
  watchBackground(edits, node);
  site.next = findNext(edits, node);
}

// In a block, a function may not share its name with a `var` or another function, as it may at the top of a body.
function declaresFunctions(node) {
  return node.body.body.some((each) => each.type === "FunctionDeclaration");
}

function guardFunction(edits, node, isCautious) {
  const first = node.body.body?.find?.((each) => each.directive === undefined);
  if (node.expression || !first || (isCautious && declaresFunctions(node))) return;
  node.isGuarded = true;
  const asked = node.type === "ArrowFunctionExpression" ? [] : node.params.map(listPaths);
  const looks = asked.map((paths, index) => {
    const details = { ...edits.describe(node.params[index]), values: [], slot: 0, paths };
    const site = paths.length && edits.addSite("keys", node.params[index], details);
    return site ? `${edits.addTap(site, "look")}(arguments[${index}]);` : "";
  });
  const range = { start: first.start, end: node.body.end - 1 };
  edits.surround(range, `;var ${CURRENT};${looks.join("")}try{`, `}catch(${ERROR}){${RUNTIME}.rethrow(${CURRENT},${ERROR})}`);
}

function watchCatch(edits, node) {
  const current = nameCurrent(edits, node);
  if (!current) return;
  if (!node.param) edits.surround(node.body, `(${ERROR})`, "");
  const error = node.param ? (node.param.name ?? "void 0") : ERROR;
  edits.surround({ start: node.body.start + 1, end: Infinity }, `${RUNTIME}.caught(${current},${error});`, "");
}

module.exports = { guardFunction, isStatement, markReached, watchCatch, watchStatement };
