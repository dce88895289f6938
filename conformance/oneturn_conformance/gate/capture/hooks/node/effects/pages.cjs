// Notes a marker in HTML that the program writes to a file, or gives as a response.
"use strict";
const { readFileSync } = require("node:fs");
const { ServerResponse } = require("node:http");
const { arrive, asText, isMarked, takeStack } = require("../arrivals.cjs");
const { wrap } = require("../wrap.cjs");
const { findWritten } = require("./temporary.cjs");

const written = new Map(); // by path, the stack that opened it
const bodies = new WeakMap(); // of responses, so far

// A file is read at the end, since it may be written in pieces.
function rememberPage(path) {
  if (/\.(x?html?|svg)$/i.test(path)) written.set(path, takeStack());
}

function readPages() {
  for (const [path, stack] of written) {
    try {
      const text = readFileSync(findWritten(path), "utf8");
      if (isMarked(text)) arrive("page", text, {}, stack);
    } catch {} // it was not written after all, or is gone again
  }
  written.clear();
}

const isPage = (response) => /content-type: *text\/html/i.test(response._header ?? `content-type:${response.getHeader("content-type")}`);

function watch() {
  process.on("exit", readPages);
  for (const method of ["write", "end"]) {
    wrap(ServerResponse.prototype, method, (proceed, args, response) => {
      if (isPage(response)) {
        bodies.set(response, (bodies.get(response) ?? "") + asText(args[0]));
        if (method === "end" && isMarked(bodies.get(response))) arrive("page", bodies.get(response));
      }
      return proceed(args);
    });
  }
}

module.exports = { readPages, rememberPage, watch };
