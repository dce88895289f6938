// In a server, which lives through many runs: takes each run's orders, and says whether it is still at work.
"use strict";
const { createHook } = require("node:async_hooks");
const { readFileSync, renameSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { threadId } = require("node:worker_threads");
const { readPages } = require("./effects/pages.cjs");
const { flushReached } = require("./notes.cjs");
const { beginRun, folder, orders } = require("./orders.cjs");
const { isOwn } = require("./own_code.cjs");
const { readFrames, traceStack } = require("./stacks.cjs");

const POLL = 4; // milliseconds
const LONGEST_TIMER = 30_000;
const name = threadId ? `${process.pid}-${threadId}` : process.pid;
const timers = new Map(); // those that are set, each with its stack
const heartbeats = new Set(); // the places of timers that were set when a run began

function locate(timer) {
  const [frame] = readFrames(timers.get(timer));
  return frame && isOwn(frame.path) ? `${frame.path}:${frame.line}` : null;
}

function listWaiting() {
  for (const timer of timers.keys()) if (timer._destroyed) timers.delete(timer);
  return [...timers.keys()].filter((each) => !each._repeat && each._idleTimeout <= LONGEST_TIMER).map(locate).filter(Boolean);
}

const countWork = () => process.getActiveResourcesInfo().filter((each) => /^(FSReq|ProcessWrap|GetAddrInfo|ConnectWrap)/.test(each)).length;

function quietly(work) {
  try {
    return work();
  } catch {
    return ""; // the gate has ended
  }
}

const readQuestion = () => quietly(() => readFileSync(join(folder, "question"), "utf8"));

function answer(text) {
  quietly(() => {
    writeFileSync(join(folder, `draft-${name}`), text);
    renameSync(join(folder, `draft-${name}`), join(folder, `answer-${name}`));
  });
}

function answerQuestions() {
  const libraries = String(orders.libraries); // those that are loaded cannot be rewritten any more
  let run = readQuestion().split(" ")[0];
  let [last, usualWork] = [`${run} 0`, Infinity];
  answer(" idle"); // so that the gate knows of this process
  setInterval(() => {
    const question = readQuestion();
    if (!question || question === last) return;
    last = question;
    const isNew = question.split(" ")[0] !== run;
    if (isNew) {
      run = question.split(" ")[0];
      beginRun();
      listWaiting().forEach((place) => heartbeats.add(place));
    }
    usualWork = isNew ? countWork() : Math.min(usualWork, countWork());
    const isBusy = countWork() > usualWork || listWaiting().some((place) => !heartbeats.has(place));
    if (!isBusy) readPages();
    flushReached();
    answer(`${question} ${String(orders.libraries) !== libraries ? "outdated" : isBusy ? "busy" : "idle"}`);
  }, POLL).unref();
  createHook({ init: (_id, type, _trigger, timer) => type === "Timeout" && timers.set(timer, traceStack(16)) }).enable();
}

module.exports = { answerQuestions };
