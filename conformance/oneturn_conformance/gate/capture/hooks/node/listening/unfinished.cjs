// Notes work on an answer that was still going on when the process ended.
"use strict";
const { inspect, types } = require("node:util");
const workers = require("node:worker_threads");
const { onRequest } = require("../callers.cjs");
const { noteOnce } = require("../notes.cjs");
const { isOwn, toPath } = require("../own_code.cjs");
const { findPosition, readFrames, traceStack } = require("../stacks.cjs");
const { wrap } = require("../wrap.cjs");
const { holdsMarker, isObject, read } = require("./values.cjs");

const MOST_STARTS = 50; // that are looked at for each site
const tasks = [];
let hasAsked = false;

onRequest(() => (hasAsked = true));

const isTimer = (value) => isObject(value) && typeof read(value, "_destroyed") === "boolean";

function isBackground(site, value) {
  if (!hasAsked || site.starts >= MOST_STARTS || !(site.row.isTimer ? isTimer(value) : types.isPromise(value))) return false;
  site.starts += 1;
  return true;
}

const isPending = (promise) => /^[^{]*\{\s*<pending>/.test(inspect(promise, { depth: 0, customInspect: false, showProxy: true }));

// Work counts if it was given an answer, or if a test chose to start it after one.
function trackBackground(site, started, mentioned) {
  const { at, name, isChosen, isTimer } = site.row;
  if (!isChosen && !holdsMarker(mentioned)) return;
  const first = (site.firstTimer ??= started);
  const repeats = () => first._destroyed && first._onTimeout !== null; // a heartbeat that sets its own timer
  const isRunning = isTimer ? () => !started._destroyed && !repeats() : () => isPending(started);
  tasks.push({ at, what: "thread", name, isRunning });
}

// A worker or a child is at work from when it is handed an answer until it sends something back.
function trackHelper(helper, what, given, method, hasEnded) {
  const task = { at: findPosition(), what, isBusy: holdsMarker(given), isRunning: () => task.isBusy && !hasEnded() };
  wrap(helper, method, (proceed, args) => {
    task.isBusy ||= holdsMarker(args[0]);
    return proceed(args);
  });
  for (const emitter of [helper, what === "process" && helper.stdout].filter(Boolean)) {
    wrap(emitter, "emit", (proceed, args) => {
      if (args[0] === "message" || args[0] === "data") task.isBusy = false;
      return proceed(args);
    });
  }
  tasks.push(task);
}

function trackChild(child, args) {
  trackHelper(child, "process", args, "send", () => child.exitCode !== null || child.signalCode !== null || child.killed);
}

function watchUnfinished() {
  wrap(workers, "Worker", (proceed, args) => {
    const worker = proceed(args);
    const path = toPath(args[0]?.href) ?? require("node:path").resolve(String(args[0]));
    if (isOwn(path)) trackHelper(worker, "thread", args[1], "postMessage", () => worker.threadId < 0);
    return worker;
  });
  process.on("exit", (code) => {
    if (code || !tasks.length) return; // a program that fails gives up its work on purpose
    // A function that ends the process has not returned either, nor have those that await it.
    const ending = new Set(readFrames(traceStack()).map((frame) => frame.name).filter(Boolean));
    for (const { at, what, name, isRunning } of tasks) {
      if (!ending.has(name) && isRunning()) noteOnce({ event: "unfinished", at, what });
    }
  });
}

module.exports = { isBackground, trackBackground, trackChild, watchUnfinished };
