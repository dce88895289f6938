// Finds where the program defines a guarded tool, and has the running hook stop it there.
"use strict";
const { DEEDS, findByFunction, guards, unnamed } = require("../guards/names.cjs");
const { RUNTIME } = require("./marks.cjs");
const { isCall, isConstant, isFunction, isMember, listVariables, readKey } = require("./syntax.cjs");

const GUARDS = `${RUNTIME}.guards`;

function locate(edits, node, name) {
  const at = edits.origins.findPosition(node.start) ?? [edits.origins.path, 1];
  return JSON.stringify([at[0], at[1], name ?? ""]);
}

// The name that a class gives itself as a tool, in a field or in its constructor.
function readToolName(body) {
  const statements = body.body.flatMap((each) => (each.kind === "constructor" ? each.value.body.body.map((line) => line.expression) : each));
  const named = statements.find((each) => each && readKey(each.left ?? each) === "name");
  return (named?.right ?? named?.value)?.value;
}

// The tool whose function this is, by its own name or by its class's.
function findTool(node) {
  const { parent } = node;
  const isInClass = parent.parent?.type === "ClassBody";
  const name = node.id?.name ?? parent.id?.name ?? (isInClass || parent.type === "Property" ? readKey(parent) : undefined);
  if (parent.type === "Property" && !guards.some(([, given]) => given === name)) return []; // a table is judged as it runs
  const own = isInClass && DEEDS.includes(name) && readToolName(parent.parent);
  return [unnamed.includes(own) ? own : findByFunction(name, parent.parent?.parent?.id?.name), name];
}

function stopAtEntry(edits, node) {
  const [tool, name] = findTool(node);
  if (!tool) return;
  const entry = `${GUARDS}.enter(${JSON.stringify(tool)},${locate(edits, node, name)},{${node.params.flatMap(listVariables)}})`;
  if (node.expression) edits.surround(node.body, `${entry}??(`, ")");
  else edits.surround({ start: node.body.start + 1, end: Infinity }, `if(true)return ${entry};`, "");
  (edits.table.guarded ??= []).push(tool);
}

function offer(edits, value, tool, isCertain) {
  if (value && value.type !== "SpreadElement" && !isConstant(value)) {
    edits.surround(value, `${GUARDS}.offer(`, `,${JSON.stringify(tool)},${locate(edits, value, tool)},${isCertain})`);
  }
}

const readName = (node) => node.properties?.find((each) => each.key && readKey(each) === "name")?.value.value;

function watchTools(edits, node) {
  if (isFunction(node)) stopAtEntry(edits, node);
  else if (node.type === "ObjectExpression") {
    const keys = node.properties.filter((each) => each.key).map(readKey);
    if (keys.some((key) => unnamed.includes(key) || DEEDS.includes(key))) edits.surround(node, `${GUARDS}.inspect(`, `,${locate(edits, node)})`);
  } else if (isCall(node)) {
    // As in `tool(run, { name: "pay" })` and `register("pay", schema, run)`.
    const [first, second] = node.arguments;
    if (second && unnamed.includes(readName(second))) offer(edits, first, readName(second), true);
    else if (second && unnamed.includes(first.value)) offer(edits, node.arguments.at(-1), first.value, false);
  } else if (node.type === "AssignmentExpression" && isMember(node.left) && unnamed.includes(readKey(node.left))) {
    offer(edits, node.right, readKey(node.left), false);
  }
}

module.exports = { watchTools };
