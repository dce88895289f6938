// Notes the program's own frames whenever it sends to the gate.
"use strict";
const { createHook, executionAsyncResource } = require("node:async_hooks");
const { subscribe } = require("node:diagnostics_channel");
const { ClientRequest } = require("node:http");
const { onImporting } = require("./importing.cjs");
const { followSourceMaps } = require("./mapping.cjs");
const { note } = require("./notes.cjs");
const { GATE } = require("./orders.cjs");
const { isOwn, nameLibrary } = require("./own_code.cjs");
const { readFrames, traceStack } = require("./stacks.cjs");
const { wrap } = require("./wrap.cjs");

const HISTORY = 400; // steps between a call to an SDK and its request, which are kept at the least

// An SDK sends many promises after it was called. So each step remembers its stack and the step before it.
const steps = new WeakMap();
const requestListeners = [];
const listenedPaths = new Set(); // of the sources whose rewritten code has run

function takeStep() {
  const before = steps.get(executionAsyncResource());
  const step = { error: traceStack(), before, test: before?.test, count: (before?.count ?? 0) + 1 };
  step.cut = before?.cut;
  if (step.count % HISTORY === 0) {
    if (step.cut) step.cut.before = undefined; // or a long loop would keep all its steps
    step.cut = step;
  }
  return step;
}

// The caller is the latest step in which the program's own code was running, and not just waiting.
function describeCaller(last) {
  const libraries = new Set();
  const test = last.test?.name ?? globalThis.__vitest_worker__?.current?.name ?? "";
  for (let step = last; step; step = step.before) {
    const frames = [];
    let isCaller = false;
    for (const { path, line, name, waits } of (step.frames ??= readFrames(step.error))) {
      const library = nameLibrary(path);
      if (library) libraries.add(library);
      else frames.push([path, line, name]);
      isCaller ||= !library && !waits;
    }
    if (isCaller) return { frames, libraries: [...libraries], test };
  }
  return { frames: [], libraries: [...libraries], test };
}

function noteCaller(socket, step, stream = 0) {
  try {
    if (socket.remotePort !== GATE) return;
    const caller = describeCaller(step);
    const own = caller.frames.map(([path]) => path).filter(isOwn);
    const listening = own.length > 0 && own.every((path) => listenedPaths.has(path));
    note({ event: "caller", port: socket.localPort, stream, ...caller, listening });
    for (const listener of requestListeners) listener();
  } catch {} // the program must go on as it would without us
}

const stepping = createHook({
  init(_id, type, _trigger, resource) {
    const step = takeStep();
    if (type === "Test") step.test = resource;
    steps.set(resource, step);
  },
});

function followCallers() {
  followSourceMaps();
  stepping.enable();
  onImporting((isOn) => (isOn ? stepping.disable() : stepping.enable()));

  subscribe("undici:request:create", ({ request }) => steps.set(request, takeStep()));
  subscribe("undici:client:sendHeaders", ({ request, socket }) => {
    if (request.method !== "CONNECT") noteCaller(socket, steps.get(request));
  });
  const { onSocket } = ClientRequest.prototype;
  ClientRequest.prototype.onSocket = function (socket, ...rest) {
    const step = takeStep();
    if (socket?.connecting) socket.prependOnceListener("connect", () => noteCaller(socket, step));
    else if (this.method !== "CONNECT") noteCaller(socket, step);
    return onSocket.call(this, socket, ...rest);
  };
  wrap(require("node:http2"), "connect", (connect, args) => {
    const session = connect(args);
    wrap(session, "request", (request, given) => {
      const [step, stream] = [takeStep(), request(given)];
      const tell = () => noteCaller(session.socket, step, stream.id);
      return stream.pending ? stream.prependOnceListener("ready", tell) : (tell(), stream);
    });
    return session;
  });
}

const findCaller = () => describeCaller(takeStep());

module.exports = { findCaller, followCallers, listenedPaths, onRequest: (listener) => requestListeners.push(listener) };
