// Notes a marker in what an HTTP client is asked to send. `connections` sees where it then goes.
"use strict";
const http = require("node:http");
const https = require("node:https");
const { arrive, asText, isMarked } = require("../arrivals.cjs");
const { GATE } = require("../orders.cjs");
const { wrap } = require("../wrap.cjs");

function noteRequest(address, body) {
  const sent = address.includes(`:${GATE}/`) ? "" : body instanceof URLSearchParams ? String(body) : asText(body);
  if (isMarked(address, sent)) arrive("request", address, { parts: isMarked(sent) ? [sent] : [] });
}

function readAddress([first]) {
  if (typeof first === "string" || first instanceof URL) return String(first);
  return `http://${first?.hostname ?? first?.host ?? "localhost"}:${first?.port ?? 80}${first?.path ?? "/"}`;
}

function watch() {
  wrap(globalThis, "fetch", (proceed, args) => {
    noteRequest(String(args[0]?.url ?? args[0]), args[1]?.body);
    return proceed(args);
  });
  for (const [client, name] of [http, https].flatMap((each) => [[each, "request"], [each, "get"]])) {
    wrap(client, name, (proceed, args) => {
      const address = readAddress(args);
      noteRequest(address);
      const request = proceed(args);
      for (const method of ["write", "end"]) wrap(request, method, (write, given) => (given[0] && noteRequest(address, given[0]), write(given)));
      return request;
    });
  }
}

module.exports = { watch };
