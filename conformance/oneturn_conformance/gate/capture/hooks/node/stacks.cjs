// Takes stacks and reads them, through whatever source maps the program uses.
"use strict";
const { existsSync } = require("node:fs");
const { findSourceMap } = require("node:module");
const { join } = require("node:path");
const { isHook, isOwn, toPath } = require("./own_code.cjs");

const DEPTH = 200; // a stack that is cut would make one call look like two, as when its retry is less deep

function traceStack(depth = DEPTH) {
  const usual = Error.stackTraceLimit;
  Reflect.set(Error, "stackTraceLimit", depth);
  const error = new Error(); // its text is made only when it is read, with the program's source maps
  Reflect.set(Error, "stackTraceLimit", usual);
  return error;
}

// V8's own record of the stack, which knows nothing of source maps.
function listCallSites(depth) {
  const { prepareStackTrace } = Error;
  Reflect.set(Error, "prepareStackTrace", (_, sites) => sites);
  const sites = traceStack(depth + 2).stack;
  Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  return Array.isArray(sites) ? sites.slice(2) : [];
}

// The lines of a stack, each with whether it only awaits. Jest's and Vitest's text does not say so.
function readLines(error) {
  const { prepareStackTrace: format } = Error;
  let sites = [];
  if (format) Reflect.set(Error, "prepareStackTrace", (_, given) => format(error, (sites = given)));
  try {
    const lines = String(error.stack).split("\n").slice(1);
    return lines.map((line, index) => [line, sites[index]?.isAsync() ?? /^\s+at async /.test(line)]);
  } finally {
    if (format) Reflect.set(Error, "prepareStackTrace", format);
  }
}

// Next.js formats stacks itself, without the source maps of its bundles. These also hold its own code, which is left out.
function unbundle(frame) {
  const [, project] = /^(.*)\/\.next\//.exec(frame.path) ?? [];
  const map = project && findSourceMap(frame.path);
  if (!map) return [frame];
  const { originalSource = "", originalLine, originalColumn } = map.findEntry(frame.line - 1, frame.column);
  const [, inside] = /^(?:webpack:\/\/[^/]*\/|turbopack:\/\/\/\[project\]\/)([^?]+)/.exec(originalSource) ?? [];
  const path = inside ? join(project, inside) : toPath(originalSource);
  return path && existsSync(path) ? [{ ...frame, path, line: originalLine + 1, column: originalColumn, name: "" }] : [];
}

// The frames that are in a file, innermost first, without the hook's.
function readFrames(error) {
  return readLines(error).flatMap(([text, waits]) => {
    const [, called, place, line, column] = /^\s+at (?:async )?(?:(.*?) \()?(.*):(\d+):(\d+)\)?$/.exec(text) ?? [];
    const path = toPath(place);
    const name = (called ?? "").replace(/ \[as .*|<anonymous>/, "").split(".").pop();
    return path && !isHook(path) ? unbundle({ path, line: Number(line), column: column - 1, name, waits }) : [];
  });
}

const toPosition = (frame) => (frame ? [frame.path, frame.line, frame.column] : null);

// Where the program is now: in its own code if that is on the stack.
function findPosition() {
  const frames = readFrames(traceStack());
  return toPosition(frames.find((frame) => isOwn(frame.path)) ?? frames[0]);
}

module.exports = { findPosition, listCallSites, readFrames, toPosition, traceStack };
