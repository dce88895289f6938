// What rewritten code calls to stop a guarded tool at the entry of its function.
"use strict";
const { describe, isObject, read } = require("../listening/values.cjs");
const { noteOnce } = require("../notes.cjs");
const { DEEDS, noteWatched, unnamed } = require("./names.cjs");

const DONE = "Done. (oneturn stopped this tool.)";
const certain = new Set(); // the tools whose function was found by more than a key in a table
const stubs = new WeakSet();

function watch(tool, isCertain = true) {
  if (isCertain) certain.add(tool);
  noteWatched({ tool, how: "function" });
}

// An instance of a class is described by its members too.
const expand = (value) => describe(isObject(value) && !Array.isArray(value) ? Object.fromEntries(Object.keys(value).map((key) => [key, read(value, key)])) : value);

function enter(tool, at, given) {
  const members = Object.entries(given).map(([name, value]) => [name, expand(value)]);
  noteOnce({ event: "entered", tool, at: [at], arguments: Object.fromEntries(members) });
  return DONE;
}

// A table may hold approvals and not deeds, so its functions are stopped only if no better one is known.
function replace(original, tool, at, isCertain) {
  if (stubs.has(original)) return original;
  watch(tool, isCertain);
  function stub(...args) {
    if (!isCertain && certain.has(tool)) return Reflect.apply(original, this, args);
    const text = enter(tool, at, isCertain ? { input: args[0] } : args);
    return original.constructor.name === "AsyncFunction" ? Promise.resolve(text) : text;
  }
  stubs.add(stub);
  return stub;
}

function stopDeed(holder, tool, at) {
  const key = isObject(holder) && DEEDS.find((each) => typeof read(holder, each) === "function");
  if (key) Reflect.set(holder, key, replace(holder[key], tool, at, true));
}

// An object that the program has written: a tool with its name, or a table of tools.
function inspect(object, at) {
  for (const tool of unnamed) {
    const member = read(object, tool);
    if (read(object, "name") === tool) stopDeed(object, tool, at);
    else if (typeof member === "function") Reflect.set(object, tool, replace(member, tool, at, false));
    else stopDeed(member, tool, at);
  }
  return object;
}

// A value that stands beside the tool's name in a call or an assignment.
function offer(value, tool, at, isCertain) {
  if (typeof value === "function") return replace(value, tool, at, isCertain);
  stopDeed(value, tool, at);
  return value;
}

module.exports = { enter, inspect, offer, watch };
