// Finds the library files that handle an answer. A parser soon calls one of a few methods of the text, so those are
// wrapped for a while after each request.
"use strict";
const { onRequest } = require("../callers.cjs");
const { noteOnce } = require("../notes.cjs");
const { nameLibrary, toPath } = require("../own_code.cjs");
const { listCallSites } = require("../stacks.cjs");
const { state } = require("./comparisons.cjs");
const { hasMarker } = require("./values.cjs");

const METHODS = ["trim", "split", "match", "includes", "startsWith"];
const [CALLS, COST_OF_A_STACK] = [20_000, 100];
const ENVELOPES = ['"choices"', '"candidates"', '"model"', '"role"', '"delta"']; // a client reads these, and no parser
const originals = new Map(METHODS.map((name) => [name, String.prototype[name]]));
let callsLeft = 0;

function noteHandler(text) {
  if (state.isLooking || ENVELOPES.some((key) => text.indexOf(key) >= 0)) return;
  state.isLooking = true;
  try {
    callsLeft -= COST_OF_A_STACK;
    const path = toPath(listCallSites(3)[2]?.getFileName());
    if (path && nameLibrary(path)) noteOnce({ event: "library", path });
  } catch {
    // The program must go on as it would without us.
  } finally {
    state.isLooking = false;
  }
}

const wrappers = new Map(
  METHODS.map((name) => {
    const original = originals.get(name);
    const { [name]: wrapper } = {
      [name](...args) {
        if (hasMarker(this)) noteHandler(this);
        if (--callsLeft < 0) replace(wrappers, originals);
        return Reflect.apply(original, this, args);
      },
    };
    return [name, Object.defineProperty(wrapper, "length", { value: original.length })];
  }),
);

function replace(from, to) {
  for (const name of METHODS) if (String.prototype[name] === from.get(name)) Reflect.set(String.prototype, name, to.get(name));
}

function findLibraries() {
  onRequest(() => {
    callsLeft = CALLS;
    replace(originals, wrappers);
  });
}

module.exports = { findLibraries };
