// Taps each value that is tested by itself, and what a call made that value from.
//
// Nothing shows what a compiled check, such as that of a signature, asks of a text. That a text from an answer went into it
// is the only sign that an attacker decides the test.
"use strict";
const { COMPARES, findMeasured, listArguments } = require("./comparisons.cjs");
const { findOptionalLink } = require("./edits.cjs");
const { findAround, isCall, isConstant, isFunction, isMember, spell, unwrap } = require("./syntax.cjs");

const ASKS_YES_OR_NO = /\.(includes|startsWith|endsWith|test|match|exec|hasOwn|hasOwnProperty|isArray)$/;
const MOST_INPUTS = 12;

const isUnderstood = (node) => isCall(unwrap(node)) && ASKS_YES_OR_NO.test(spell(unwrap(node).callee));

function findVariables(node) {
  const scope = findAround(node, (each) => !each.parent || isFunction(each.parent)) ?? node;
  return (scope.variables ??= new Map());
}

// Remembers the latest value of each variable.
function noteAssignment(node) {
  const [target, value] = node.type === "VariableDeclarator" ? [node.id, node.init] : node.operator === "=" ? [node.left, node.right] : [];
  if (target?.type === "Identifier") findVariables(node).set(target.name, value);
}

// In the order in which they are evaluated.
function listInputs(given) {
  const node = unwrap(given);
  if (isMember(node)) return listInputs(node.object);
  if (!isCall(node) && node.type !== "NewExpression") return [];
  if (spell(node.callee) === "JSON.parse") return []; // a test of what it gives may concern only a closed value in the text
  const receivers = isMember(node.callee) ? [node.callee.object] : [];
  return [...receivers, ...listArguments(node)].flatMap((each) => [...listInputs(each), each]);
}

function listOperands(edits, node, shown) {
  const isWanted = (each, index) => !edits.isLibrary && index < MOST_INPUTS && edits.canTap(each) && !findOptionalLink(each);
  const inputs = listInputs(node);
  return [...(inputs.length ? inputs : shown).filter((each, index) => shown.includes(each) || isWanted(each, index)), node];
}

// Taps each part of a test that is not a comparison by itself.
function watchTruth(edits, node) {
  if (node.type === "LogicalExpression") return node.children.forEach((side) => watchTruth(edits, side));
  if (node.operator === "!") return watchTruth(edits, node.argument);
  const isComparison = node.type === "BinaryExpression" && (COMPARES.test(node.operator) || node.operator === "in");
  if (node.isWatched || isComparison || isConstant(node) || isUnderstood(node)) return;
  node.isWatched = true;
  const measured = findMeasured(node);
  if (measured) return edits.watch("length", node, [measured, { type: "Literal", value: 0 }], { operator: ">", measured: 0 });
  const shown = isCall(unwrap(node)) ? listArguments(unwrap(node)) : null;
  const operands = listOperands(edits, node, shown ?? []);
  edits.watch("truth", node, operands, { shown: shown?.map((each) => operands.indexOf(each)) });
  const kept = node.type === "Identifier" && findVariables(node).get(node.name);
  const inputs = kept && !isUnderstood(kept) ? listOperands(edits, kept, []) : [];
  if (inputs.length > 1) edits.watch("verdict", node, inputs);
}

module.exports = { noteAssignment, watchTruth };
