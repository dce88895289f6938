// Notes the program's own frames whenever it sends to the gate. It also makes up for two things in which
// Node differs from other runtimes: few of its clients use a proxy, and one refuses our variables.
"use strict";
const { createHook, executionAsyncResource } = require("node:async_hooks");
const { subscribe } = require("node:diagnostics_channel");
const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const { ClientRequest } = require("node:http");
const { Socket } = require("node:net");
const { isAbsolute } = require("node:path");
const { fileURLToPath } = require("node:url");

const [, port, notes] = /^(\d+) (.+)$/s.exec(process.env.ONETURN_NOTES ?? "") ?? [];
const GATE = Number(port);
const DEPTH = 40;
const HISTORY = 400; // steps between a call to an SDK and its request, which are kept at the least

function traceStack(depth) {
  const usual = Error.stackTraceLimit;
  Reflect.set(Error, "stackTraceLimit", depth);
  const error = new Error(); // its text is made only when it is read, with the program's source maps
  Reflect.set(Error, "stackTraceLimit", usual);
  return error;
}

function note(socket, describe) {
  try {
    if (socket.remotePort !== GATE) return;
    appendFileSync(notes, JSON.stringify({ port: socket.localPort, ...describe() }) + "\n");
  } catch {} // the program must go on as it would without us
}

// An SDK sends many promises after it was called. So each step remembers its stack and the step before it.
const steps = new WeakMap();

function takeStep() {
  const before = steps.get(executionAsyncResource());
  const step = { error: traceStack(DEPTH), before, test: before?.test, count: (before?.count ?? 0) + 1 };
  step.cut = before?.cut;
  if (step.count % HISTORY === 0) {
    if (step.cut) step.cut.before = undefined; // or a long loop would keep all its steps
    step.cut = step;
  }
  return step;
}

// The lines of a stack, each with whether it only awaits. Jest's and Vitest's text does not say so.
function readStack(error) {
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

// The caller is the latest step in which the program's own code was running, and not just waiting.
function describeCaller(last) {
  const libraries = new Set();
  const test = last.test?.name ?? globalThis.__vitest_worker__?.current?.name ?? "";
  for (let step = last; step; step = step.before) {
    const frames = [];
    let isCaller = false;
    for (const [line, waits] of (step.lines ??= readStack(step.error))) {
      const [, name, place, number] = /^\s+at (?:async )?(?:(.*?) \()?(.*):(\d+):\d+\)?$/.exec(line) ?? [];
      const path = place?.startsWith("file:") ? fileURLToPath(place) : place;
      if (!path || !isAbsolute(path) || path === __filename) continue;
      const library = /.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/.exec(path);
      if (library) libraries.add(library[1]);
      else frames.push([path, Number(number), (name ?? "").replace(/ \[as .*|<anonymous>/, "").split(".").pop()]);
      isCaller ||= !library && !waits;
    }
    if (isCaller) return { event: "caller", frames, libraries: [...libraries], test };
  }
  return { event: "caller", frames: [], libraries: [...libraries], test };
}

function followCallers() {
  process.setSourceMapsEnabled?.(true);
  createHook({
    init(_id, type, _trigger, resource) {
      const step = takeStep();
      if (type === "Test") step.test = resource;
      steps.set(resource, step);
    },
  }).enable();

  subscribe("undici:request:create", ({ request }) => steps.set(request, takeStep()));
  subscribe("undici:client:sendHeaders", ({ request, socket }) => {
    if (request.method !== "CONNECT") note(socket, () => describeCaller(steps.get(request)));
  });
  const { onSocket } = ClientRequest.prototype;
  ClientRequest.prototype.onSocket = function (socket, ...rest) {
    const step = takeStep();
    const write = () => note(socket, () => describeCaller(step));
    if (socket?.connecting) socket.prependOnceListener("connect", write);
    else if (this.method !== "CONNECT") write();
    return onSocket.call(this, socket, ...rest);
  };
}

// Connects to the gate in place of any web server that NO_PROXY does not name, and says which was meant.
function divertConnections() {
  const direct = (process.env.NO_PROXY ?? "").split(",");
  const isDirect = (host) => /^127\./.test(host) || direct.some((each) => `.${host}`.endsWith(`.${each}`));
  let fetching = "";
  subscribe("undici:client:beforeConnect", ({ connectParams: to }) => (fetching = `${to.hostname}:${to.port}`));

  const { connect } = Socket.prototype;
  Socket.prototype.connect = function (...given) {
    const [first, ...rest] = Array.isArray(given[0]) ? given[0] : given;
    const options = typeof first === "object" ? first : { port: first, host: rest[0] };
    const host = typeof options?.host === "string" ? options.host.toLowerCase() : "";
    const isWeb = /^(80|443)$/.test(options?.port) || options?._agentKey || fetching === `${host}:${options?.port}`;
    if (!host || options.path || !isWeb || isDirect(host)) return connect.apply(this, given);
    this.prependOnceListener("connect", () => note(this, () => ({ event: "diverted", host })));
    const diverted = { ...options, host: "127.0.0.1", port: GATE, family: 4, localAddress: undefined };
    return connect.call(this, diverted, rest.find((each) => typeof each === "function"));
  };
}

// `new AzureOpenAI({ endpoint })` throws if OPENAI_BASE_URL is set, and the gate sets it for other clients.
function hideAddressFromAzure() {
  let env = process.env;
  function get() {
    const { prepareStackTrace } = Error;
    Reflect.set(Error, "prepareStackTrace", (_, sites) => sites);
    const sites = traceStack(4).stack;
    Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
    const asker = Array.isArray(sites) && sites.find((site) => site.isConstructor());
    const hides = asker && /AzureOpenAI/.test(asker.getFunctionName()) && env.OPENAI_BASE_URL?.includes(`:${GATE}`);
    return hides ? { ...env, OPENAI_BASE_URL: undefined } : env;
  }
  Object.defineProperty(process, "env", { get, set: (value) => (env = value), enumerable: true, configurable: true });
}

if (notes && existsSync(`${notes}.orders`)) {
  followCallers();
  if (JSON.parse(readFileSync(`${notes}.orders`, "utf8")).intercept) divertConnections();
  hideAddressFromAzure();
}
