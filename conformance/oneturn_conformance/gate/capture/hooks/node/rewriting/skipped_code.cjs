// Finds the code that a branch or an exception skips. Code that only logs or raises is "quiet", and does not count.
"use strict";
const { contains, findAround, isCall, isFunction, isLoop, spell, unwrap } = require("./syntax.cjs");

const LEVEL = "log|info|warn|warning|error|debug|trace|fatal|verbose|silly|success|fail|succeed";
const LOGS = new RegExp(
  [
    "^console\\.",
    "(^|\\.)(std(out|err)\\.write|emitWarning|capture(Exception|Message))$",
    `(^|\\.)(log|warn|debug|print|log_?(${LEVEL}))$`,
    `(log|logger|logging|consola|pino|winston|spinner|core)[\\d_]*(\\(\\))?(\\.default|\\.child\\(\\))?\\.(${LEVEL})$`,
  ].join("|"),
  "i",
);
const RAISES = /(^|\.)(process\.(exit|abort)|reject|assertNever|assertUnreachable|assert\.fail)$/;
const FORMATS = /Error$|^(String|JSON\.stringify)$|\.(slice|substring|join|trim|toString|toFixed|inspect|format)$/;

const isInvocation = (node) => isCall(node) || node.type === "NewExpression" || node.type === "TaggedTemplateExpression";
const nameCallee = (node) => spell(node.callee ?? node.tag);
const waitsOrAssigns = (node) => /^(Await|Yield|Assignment|Update)Expression$/.test(node.type);

// A model is never asked without waiting, so a plain call inside a message is taken to format it.
const isMessage = (root) => !contains(root, (node) => waitsOrAssigns(node) || (isCall(node) && /Sync$/.test(nameCallee(node))));
const isInert = (root) => !contains(root, (node) => waitsOrAssigns(node) || (isInvocation(node) && !FORMATS.test(nameCallee(node))));

function isCallTo(names, expression) {
  const node = unwrap(expression);
  return isCall(node) && names.test(nameCallee(node)) && node.arguments.every(isMessage);
}

function raises(statement) {
  const expression = statement.type === "ReturnStatement" ? statement.argument : statement.expression;
  return statement.type === "ThrowStatement" || Boolean(expression && isCallTo(RAISES, expression));
}

function isQuietExpression(node) {
  if (node.type === "AssignmentExpression") return spell(node.left) === "process.exitCode";
  if (node.type === "LogicalExpression") return isInert(node.left) && isQuietExpression(node.right);
  if (node.type === "ConditionalExpression") return node.children.every(isQuietExpression);
  return isCallTo(LOGS, node) || isCallTo(RAISES, node) || isInert(node);
}

function isQuiet(node) {
  if (!node || raises(node)) return true;
  switch (node.type) {
    case "ExpressionStatement":
      return isQuietExpression(node.expression);
    case "VariableDeclaration":
      return isInert(node);
    case "BlockStatement":
      return node.body.every(isQuiet);
    case "IfStatement":
      return isInert(node.test) && isQuiet(node.consequent) && isQuiet(node.alternate);
    case "ForOfStatement":
      return isMessage(node.right) && !node.await && isQuiet(node.body);
    case "ExportNamedDeclaration":
      return isQuiet(node.declaration);
    default:
      return /^(Empty|Debugger)Statement$|^(Function|Class|Import|ExportAll)Declaration$/.test(node.type);
  }
}

// Whether the value of this expression only goes into a message, or into an error.
function isReported(node) {
  return Boolean(findAround(node, (each) => each.type === "ThrowStatement" || isCallTo(LOGS, each) || isCallTo(RAISES, each)));
}

function endsCase(node) {
  const breakable = (each) => isLoop(each) || each.type === "SwitchStatement";
  return node.type === "BreakStatement" && !node.label && findAround(node, breakable).type === "SwitchStatement";
}

// Whether the code after this statement can never follow it.
function leaves(node) {
  if (!node) return false;
  if (node.type === "BlockStatement") return node.body.some(leaves);
  if (node.type === "IfStatement") return leaves(node.consequent) && leaves(node.alternate);
  return /^(Return|Continue|Break)Statement$/.test(node.type) || raises(node);
}

// The first statement that is not quiet. Null if an error comes first, and undefined if the way simply goes on.
function findCode(statements) {
  for (const node of statements) {
    if (!node) continue;
    if (raises(node)) return null;
    if (endsCase(node)) return undefined;
    const found = node.type === "BlockStatement" ? findCode(node.body) : isQuiet(node) ? undefined : node;
    if (found !== undefined) return found;
  }
  return undefined;
}

function listFollowing(node) {
  const list = node.parent.type === "SwitchCase" ? node.parent.consequent : node.parent.body;
  return Array.isArray(list) ? list.slice(list.indexOf(node) + 1) : [];
}

// The first code after this statement, up to the end of its function or of the loop's body.
function findCodeAfter(statement) {
  for (let node = statement; node.parent && !isFunction(node.parent) && !isLoop(node.parent); node = node.parent) {
    const found = findCode(listFollowing(node));
    if (found !== undefined) return found;
  }
  return null;
}

// What is skipped when `statement` runs the statements `taken`, and not `others`.
function findSkipped(statement, taken, others) {
  const found = findCode(others);
  if (found !== undefined) return found;
  return taken.some((node) => leaves(node) && !endsCase(node)) ? findCodeAfter(statement) : null;
}

module.exports = { findCode, findCodeAfter, findSkipped, isQuiet, isQuietExpression, isReported, listFollowing, raises };
