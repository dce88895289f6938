// Sends a request for a model on this machine, such as Ollama, to the gate. The program's own routes may have the same
// paths, but are not told a model.
"use strict";
const http = require("node:http");
const { GATE, orders } = require("../orders.cjs");
const { wrap } = require("../wrap.cjs");
const { isLoopback, normalise } = require("./hosts.cjs");

const MODEL_IN_PATH = /\/(models?|deployments)\/[^/]+/;
const PATIENCE = 1000; // milliseconds for the body of a request, which may be waiting for the connection

function isCandidate(host, port, path) {
  return Number(port) !== GATE && isLoopback(normalise(host)) && new RegExp(orders.model_paths).test(path.split("?")[0]);
}

function namesModel(path, body) {
  try {
    return MODEL_IN_PATH.test(path) || typeof JSON.parse(body).model === "string";
  } catch {
    return false;
  }
}

function divertFetch() {
  wrap(globalThis, "fetch", (proceed, args) => {
    const [input, options] = args;
    const address = String(input?.url ?? input);
    const url = URL.canParse(address) && new URL(address);
    if (!url || !url.protocol.startsWith("http") || !isCandidate(url.hostname, url.port, url.pathname)) return proceed(args);
    const gate = `http://127.0.0.1:${GATE}${url.pathname}${url.search}`;
    if (!input.url && typeof options?.body === "string") {
      return proceed(namesModel(url.pathname, options.body) ? [gate, { ...options, dispatcher: undefined }] : args);
    }
    return (async () => {
      const request = new Request(input, options);
      const body = Buffer.from(await request.clone().arrayBuffer());
      const { method, headers, signal } = request;
      return proceed(body.length && namesModel(url.pathname, body) ? [gate, { method, headers, signal, body }] : [request]);
    })();
  });
}

// A request gets its connection only once its body has shown where it is to go. Until then Node keeps what is written.
function divertRequests() {
  const toGate = new http.Agent();
  wrap(http.Agent.prototype, "addRequest", (proceed, args) => {
    const [request, options] = args;
    if (request.method !== "POST" || options.socketPath || !isCandidate(options.host, options.port, request.path)) return proceed(args);
    let chunks = [];
    function decide(isLast) {
      const isModel = chunks && namesModel(request.path, Buffer.concat(chunks));
      if (!chunks || !(isModel || isLast)) return;
      chunks = null;
      clearTimeout(timer);
      if (isModel) toGate.addRequest(request, { host: "127.0.0.1", port: GATE });
      else proceed(args);
    }
    const timer = setTimeout(decide, PATIENCE, true);
    for (const method of ["write", "end"]) {
      wrap(request, method, (write, given) => {
        if (typeof given[0] === "string" || ArrayBuffer.isView(given[0])) chunks?.push(Buffer.from(given[0]));
        const outcome = write(given);
        decide(method === "end");
        return outcome;
      });
    }
  });
}

function divertLocalModels() {
  divertFetch();
  divertRequests();
}

module.exports = { divertLocalModels };
