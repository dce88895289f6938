// Notes the statement that an exception cut short.
"use strict";
const { noteOnce } = require("../notes.cjs");
const { RUNTIME } = require("../rewriting/marks.cjs");
const { isObject, read } = require("./values.cjs");

const [LONGEST, MOST_NOTES] = [500, 10];
const QUOTED_TAP = new RegExp(String.raw`${RUNTIME}\.(\w+)\[(\d+)\](\(\.{3}\)| is not a function or its return value)?`, "g");
const seen = new WeakSet();
let lastPrimitive = seen;

const readText = (value, key) => (typeof read(value, key) === "string" ? read(value, key) : "");

// V8 quotes the code in "... is not a function", and there a tap stands where the program's expression stood.
function mendMessage(error, readTable) {
  const message = readText(error, "message");
  if (message.indexOf(RUNTIME) < 0) return;
  const mended = message.replace(QUOTED_TAP, (_, key, index) => readTable(key).taps[index][2]);
  error.stack = error.stack.replace(message, () => mended);
  error.message = mended;
}

// Only the first statement that an exception passes through is noted, which is the innermost.
function noteRaised(site, error, readTable) {
  if (!site || (isObject(error) ? seen.has(error) : error === lastPrimitive && error !== undefined)) return;
  if (isObject(error)) seen.add(error);
  else lastPrimitive = error;
  mendMessage(error, readTable);
  if (site.raised >= MOST_NOTES) return;
  const messages = isObject(error) ? [error, read(error, "cause")].map((each) => readText(each, "message")) : [];
  const message = (typeof error === "string" ? error : messages.filter(Boolean).join(": ")).slice(0, LONGEST);
  const name = readText(read(error, "constructor"), "name") || "Error";
  const marked = !readText(error, "syscall"); // a statement's variables cannot be read here, so an answer may be among them
  if (noteOnce({ event: "raised", at: site.row.at, error: name, message, marked, next: site.row.next ?? null })) site.raised += 1;
}

module.exports = { noteRaised };
