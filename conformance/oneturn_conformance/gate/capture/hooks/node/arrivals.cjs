// Notes that a marker has come to an effect, with the stack that brought it.
"use strict";
const { findCaller } = require("./callers.cjs");
const { hasMarker } = require("./listening/values.cjs");
const { noteOnce } = require("./notes.cjs");
const { orders } = require("./orders.cjs");
const { isOwn } = require("./own_code.cjs");
const { readFrames, traceStack } = require("./stacks.cjs");

const LONGEST = 2 ** 20; // characters of a text
const DEPTH = 30;

const isMarked = (...texts) => Boolean(orders.listen || orders.fence) && texts.some(hasMarker);

function takeStack() {
  const here = readFrames(traceStack());
  const own = here.findIndex((frame) => isOwn(frame.path));
  const inside = here.slice(0, own < 0 ? DEPTH : Math.min(own, DEPTH)).map(({ path, line, name }) => [path, line, name]);
  const { frames, test } = findCaller();
  return { frames, inside, test };
}

// The caller has seen that there is a marker.
function arrive(kind, text, members = {}, stack = takeStack()) {
  const start = text.length > LONGEST ? Math.max(text.toLowerCase().indexOf("zuvq") - LONGEST / 2, 0) : 0;
  noteOnce({ event: "arrival", kind, text: text.slice(start, start + LONGEST), ...members, ...stack });
}

const asText = (data) => (typeof data === "string" ? data : ArrayBuffer.isView(data) ? Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString() : "");

module.exports = { LONGEST, arrive, asText, isMarked, takeStack };
