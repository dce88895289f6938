// Taps the statements that may start work and not wait for it: a call whose promise is dropped, or a timer.
"use strict";
const { RUNTIME } = require("./marks.cjs");
const { walk } = require("./parser.cjs");
const { isQuiet, isQuietExpression } = require("./skipped_code.cjs");
const { contains, findAround, isCall, isFunction, listDeclared, listVariables, spell } = require("./syntax.cjs");

const TIMER = /(^|\.)set(Timeout|Immediate)(\(\)\.unref)?$/;
const TIDIES = /(^|\.)(resolve|done|abort|delete|clear\w*|close|destroy|end|kill|terminate|stop|cancel|unref)$/;
const RETURNS_AT_ONCE = /\.(push|set|add|on|once|forEach|map|filter|slice|split|trim|join|replace|toLowerCase)$|^(JSON|Math|Object)\.|^require$/;

// A deadline, or the eviction from a cache, is no work that the gate has missed.
function onlyTidies(callback) {
  if (!isFunction(callback)) return TIDIES.test(spell(callback));
  const works = (node) => isCall(node) && !TIDIES.test(spell(node.callee)) && !isQuietExpression(node);
  return !contains(callback.body, works);
}

function findTimer(call) {
  if (!TIMER.test(spell(call.callee))) return null;
  return isCall(call.callee.object) ? call.callee.object : call;
}

// A heartbeat or a queue's consumer never ends, so that it has not ended says nothing.
function listEndless(tree) {
  const endless = new Set();
  walk(tree, (node) => {
    if (!isFunction(node) || !node.async) return;
    const loops = (each) => /^(Do)?WhileStatement$/.test(each.type) || (each.type === "ForStatement" && !each.test) || each.await;
    if (contains(node.body, loops)) endless.add(node).add((node.id ?? node.parent.id ?? node.parent.key)?.name);
  });
  endless.delete(undefined);
  return endless;
}

function findStarted(statement) {
  const { expression, declarations } = statement;
  const node = expression ?? (declarations?.length === 1 ? declarations[0].init : null);
  const call = node?.operator === "void" ? node.argument : node;
  return isCall(call) && !RETURNS_AT_ONCE.test(spell(call.callee)) && !isQuiet(statement) ? call : null;
}

function watchBackground(edits, statement) {
  const call = findStarted(statement);
  const timer = call && findTimer(call);
  if (!call || (timer && onlyTidies(timer.arguments[0] ?? timer))) return;
  let first = call; // of `work().then(...).catch(...)`
  while (isCall(first.callee.object)) first = first.callee.object;
  const name = spell(first.callee).split(".").pop();
  edits.endless ??= listEndless(edits.tree);
  if (edits.endless.has(name) || edits.endless.has(first.callee)) return;

  const isChosen = Boolean(statement.expression && findAround(statement, (each) => /^(If|Switch)Statement$/.test(each.type)));
  const site = edits.addSite("background", statement, { name, isTimer: Boolean(timer), isChosen });
  if (!site) return;
  edits.declared ??= listDeclared(edits.tree);
  const local = listDeclared(call);
  const mentioned = listVariables(call).filter((each) => edits.declared.has(each) && !local.has(each));
  const show = `try{${edits.addTap(site, "given")}(${mentioned.slice(0, 12)})}catch{}`; // one may not be initialised yet
  edits.surround(statement, "", `;if(${RUNTIME}.hasStarted)${show}`);
  edits.tap(call, site, "start");
}

module.exports = { watchBackground };
