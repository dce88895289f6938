// What rewritten code calls to stop a guarded tool at the entry of its function.
"use strict";
const { describe, isObject, read } = require("../listening/values.cjs");
const { noteOnce } = require("../notes.cjs");
const { RUNTIME } = require("../rewriting/marks.cjs");
const { DEEDS, findByFunction, noteWatched, unnamed } = require("./names.cjs");

const DONE = "Done. (oneturn stopped this tool.)";
const ASKING = /approv|confirm|review|permi|^question$/i;
const READING = /^(if|return|Number|String|includes|startsWith|endsWith|toLowerCase)$/; // these do no deed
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

// A table may also hold each tool's approval, or a handler that goes on to the tool's own function.
function comesBefore(original, tool) {
  const source = String(original).replaceAll(RUNTIME, "\0").replace(/\0[\w.$]*\(/g, "(");
  const calls = source.slice(source.indexOf(")")).match(/[\w$]+(?=\()/g)?.filter((name) => !READING.test(name)) ?? [];
  return !calls.length || [original.name, ...calls].some((name) => ASKING.test(name)) || calls.some((name) => findByFunction(name) === tool);
}

// What was found with certainty may be a namesake that is never used, so a table's function counts too.
function replace(original, tool, at, isCertain) {
  if (stubs.has(original)) return original;
  watch(tool, isCertain);
  function stub(...args) {
    if (!isCertain && certain.has(tool) && comesBefore(original, tool)) return Reflect.apply(original, this, args);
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
