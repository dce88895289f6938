// Cuts short the sleep of a retry that follows one of the stand-in's faults.
"use strict";
const { subscribe } = require("node:diagnostics_channel");
const { existsSync } = require("node:fs");
const { join } = require("node:path");
const timers = require("node:timers/promises");
const { onRequest } = require("./callers.cjs");
const { folder, onRun } = require("./orders.cjs");
const { listCallSites } = require("./stacks.cjs");
const { wrap } = require("./wrap.cjs");

const MOST = 100; // in one run, since a program may retry until some time has passed
const SHORT = 30; // milliseconds
const { setTimeout } = globalThis;
let [left, requests, isAnswered] = [MOST, 0, false];

const mayCut = (delay) => isAnswered && delay > SHORT && left > 0 && existsSync(join(folder, "fault"));

function cutBackOff() {
  onRun(() => (left = MOST));
  onRequest(() => ([requests, isAnswered] = [requests + 1, false]));
  for (const name of ["undici:request:headers", "http.client.response.finish"]) subscribe(name, () => (isAnswered = true));
  wrap(globalThis, "setTimeout", (proceed, args) => {
    const [timer, before] = [proceed(args), requests];
    // A sleep is set inside `new Promise`. So is the time limit of the next request, but that request then follows at once.
    if (mayCut(args[1]) && listCallSites(6).some((site) => site.getFunctionName() === "Promise")) {
      [left, isAnswered] = [left - 1, false];
      setTimeout(() => {
        if (requests !== before || timer._destroyed) return;
        clearTimeout(timer);
        args[0](...args.slice(2));
      }, SHORT).unref();
    }
    return timer;
  });
  wrap(timers, "setTimeout", (proceed, args) => {
    if (!mayCut(args[0])) return proceed(args);
    [left, isAnswered] = [left - 1, false];
    return proceed(args.with(0, 0));
  });
}

module.exports = { cutBackOff };
