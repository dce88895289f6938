// Taps the expressions that ask something of a value. listening/operations.cjs says what each kind of site notes.
"use strict";
const { CALLS, METHODS } = require("../listening/operations.cjs");
const { findOptionalLink } = require("./edits.cjs");
const { isCall, isCounter, isMember, readKey, spell } = require("./syntax.cjs");

const COMPARES = /^([=!]==?|[<>]=?)$/;
const TYPES = new Set(["string", "number", "boolean", "object"]);

function listArguments(call) {
  const spread = call.arguments.findIndex((each) => each.type === "SpreadElement");
  return call.arguments.slice(0, spread < 0 ? 4 : Math.min(spread, 4));
}

function findMeasured(side) {
  const node = side.type === "ChainExpression" ? side.expression : side;
  return isMember(node) && readKey(node) === "length" ? node.object : null;
}

// `i < items.length` only walks through the items.
const isCounting = (node) => node.parent.type === "ForStatement" && node.children.some(isCounter);

function watchType(edits, node, value, type) {
  if (!TYPES.has(type)) return;
  if (value.type !== "Identifier") return edits.watch("type", node, [value], { type });
  const count = edits.insertions.length;
  edits.watch("type", node, [value], { type });
  // `typeof` alone may name a variable that does not exist.
  if (edits.insertions.length > count) edits.surround(value, `typeof ${value.name}==="undefined"?void 0:`, "");
}

function watchBinary(edits, node) {
  const { left, right, operator } = node;
  if (operator === "in") return edits.watch("in", node, [left, right]);
  if (operator === "instanceof" && right.name === "Array") return edits.watch("type", node, [left], { type: "array" });
  if (!COMPARES.test(operator) || isCounting(node)) return;
  const sides = [left, right];
  const typed = sides.findIndex((side) => side.operator === "typeof");
  if (typed >= 0) return watchType(edits, node, sides[typed].argument, sides[1 - typed].value);
  const measured = sides.findIndex(findMeasured);
  if (measured >= 0) return edits.watch("length", node, sides.with(measured, findMeasured(sides[measured])), { operator, measured });
  const dated = sides.some((side) => /(\.getTime|^Date\.(now|parse))\(\)$/.test(spell(side)));
  edits.watch("compare", node, sides, { operator, dated });
}

// A validator's refusal shows in its result, or in the lack of one.
function watchValidation(edits, call, method) {
  const whole = method.endsWith("Async") ? call.parent.type === "AwaitExpression" && call.parent : call;
  const data = listArguments(call)[0];
  if (!whole || !data || findOptionalLink(call) || !edits.canTap(call.callee.object) || !edits.canTap(whole)) return;
  const site = edits.addSite("schema", call.callee.property, { values: [], ...edits.describe(call) });
  if (!site) return;
  edits.tap(whole, site, "validated");
  edits.tap(call.callee.object, site, 0);
  edits.tap(data, site, "validate");
}

function watchCall(edits, node) {
  const name = spell(node.callee);
  const args = listArguments(node);
  if (!args.length) return;
  if (Object.hasOwn(CALLS, name)) return edits.watch("call", node, args, { name });
  const method = isCall(node) && isMember(node.callee) && readKey(node.callee);
  if (Object.hasOwn(METHODS, method)) edits.watch("method", node, [node.callee.object, args[0]], { name: method });
  else if (/^(safeP|p)arse(Async)?$/.test(method)) watchValidation(edits, node, method);
}

function watchComparison(edits, node) {
  if (node.type === "BinaryExpression") watchBinary(edits, node);
  else if (isCall(node) || node.type === "NewExpression") watchCall(edits, node);
  else if (node.type === "UnaryExpression" && node.operator === "+") edits.watch("call", node, [node.argument], { name: "Number" });
  else if (node.type === "SwitchStatement") watchCases(edits, node);
}

function watchCases(edits, node) {
  const subject = edits.addSite("switch", node.discriminant, { values: [] });
  if (!subject) return;
  edits.tap(node.discriminant, subject, 0);
  for (const each of node.cases.filter(({ test }) => test)) {
    const { names } = edits.describe(node.discriminant);
    const details = { ...edits.describe(each.test), names, values: [], slot: 1, subject: subject.index, branch: each.test.branch?.index };
    const site = edits.addSite("case", each.test, details);
    if (site) edits.tap(each.test, site, "case");
  }
}

module.exports = { COMPARES, findMeasured, listArguments, watchComparison };
