// Taps each test in the program's own code, and says where its other way leads.
"use strict";
const { findCode, findSkipped, isQuietExpression, isReported } = require("./skipped_code.cjs");
const { markReached } = require("./statements.cjs");
const { isCall, isFunction, isMember, readKey, unwrap } = require("./syntax.cjs");
const { noteAssignment, watchTruth } = require("./truths.cjs");

const USES_OUTCOME = /^(ExpressionStatement|ReturnStatement|AwaitExpression|ArrowFunctionExpression)$/;
const TAKES_PREDICATE = /^(filter|find|findLast|findIndex|some|every|refine)$/;

// `skipped` holds the code that is skipped if the test holds, and if it does not.
function addBranch(edits, test, skipped, text = edits.quote(test)) {
  const site = edits.isLibrary ? null : edits.addSite("branch", test, { text });
  if (site) site.others = skipped.map((node) => markReached(edits, node));
  return (test.branch = site);
}

function watchTest(edits, test, skipped, role = "branch") {
  const site = addBranch(edits, test, skipped);
  if (site) edits.tap(test, site, role);
  test.isTest = true;
}

function watchCases(edits, node) {
  const listFrom = (index) => node.cases.slice(index).flatMap((each) => each.consequent);
  node.cases.forEach(({ test }, index) => {
    if (!test) return;
    const rest = node.cases.flatMap((each, other) => (other > index || !each.test ? [listFrom(other)] : []));
    const body = node.cases.slice(index).find((each) => each.consequent.length)?.consequent ?? [];
    const otherwise = rest.map(findCode).find(Boolean) ?? findSkipped(node, body, rest.at(-1) ?? []);
    addBranch(edits, test, [otherwise, findCode(listFrom(index))], `${edits.quote(node.discriminant)} === ${edits.quote(test)}`);
  });
}

// `text ?? ""` and `id ?? makeId()` only give a default, and nearly every program has one that is never needed.
// A call counts as code if it is awaited, returned, or made for its own sake.
function watchShortCircuit(edits, node) {
  const right = unwrap(node.right);
  const acts = (isCall(right) || right.type === "AssignmentExpression") && !isQuietExpression(node.right);
  const isDefault = node.operator !== "&&" && node.right.type !== "AwaitExpression" && !USES_OUTCOME.test(node.parent.type);
  if (acts && !isDefault && !isReported(node)) {
    const skipped = node.operator === "&&" ? [null, node.right] : [node.right, null];
    watchTest(edits, node.left, skipped, node.operator === "??" ? "present" : "branch");
  } else if (node.operator !== "??") {
    watchTruth(edits, node.operator === "&&" ? node : node.left);
  }
}

function isPredicate(node) {
  const call = node?.parent;
  return isFunction(node) && isCall(call) && isMember(call.callee) && TAKES_PREDICATE.test(readKey(call.callee));
}

// Whether this expression is a part of a test, with only `!`, `&&`, `||` and `??` in between.
function isInTest(node) {
  return node.isTest || ((node.parent.type === "LogicalExpression" || node.parent.operator === "!") && isInTest(node.parent));
}

function watchBranch(edits, node) {
  const { type, test, consequent, alternate, parent } = node;
  if (!edits.isLibrary) noteAssignment(node);
  if (type === "IfStatement") {
    watchTest(edits, test, [findSkipped(node, [consequent], [alternate]), findSkipped(node, [alternate], [consequent])]);
  } else if (type === "ConditionalExpression") {
    const isDropped = parent.type === "ExpressionStatement";
    const counts = (arm) => !isReported(node) && !(isDropped && isQuietExpression(arm));
    watchTest(edits, test, [alternate, consequent].map((arm) => (counts(arm) ? arm : null)));
  } else if (type === "SwitchStatement") {
    watchCases(edits, node);
  } else if (/^(While|DoWhile|For)Statement$/.test(type) && test && test.type !== "Literal") {
    watchTest(edits, test, [null, type === "DoWhileStatement" ? null : findCode([node.body])]);
  } else if (type === "LogicalExpression" && !isInTest(node)) {
    watchShortCircuit(edits, node);
  } else if (node.operator === "!" && !isInTest(node)) {
    watchTruth(edits, node);
  } else if (isPredicate(node)) {
    const verdict = node.expression ? node.body : node.body.body.findLast((each) => each.type === "ReturnStatement")?.argument;
    if (verdict && node.branch) verdict.isTest = true; // a part of the test around it
    else if (verdict) watchTest(edits, verdict, [null, null]);
  }
  if (node.isTest) watchTruth(edits, node);
}

module.exports = { isPredicate, watchBranch };
