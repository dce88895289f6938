// Writes notes to the gate. Nothing is held back for long, since a test runner kills its workers.
"use strict";
const { constants, openSync, writeSync } = require("node:fs");
const { notesPath, onRun } = require("./orders.cjs");

const { stringify } = JSON;
const written = new Set();
const settled = Promise.resolve();
onRun(() => written.clear());
let file;
let positions = [];

function append(line) {
  try {
    file ??= openSync(notesPath, constants.O_WRONLY | constants.O_APPEND);
    writeSync(file, line + "\n");
  } catch {} // the program must go on as it would without us
}

function flushReached() {
  if (positions.length) append(stringify({ event: "reached", positions }));
  positions = [];
}

function note(content) {
  flushReached();
  append(stringify(content));
}

// Returns whether the note was new.
function noteOnce(content) {
  const line = stringify(content);
  if (written.has(line)) return false;
  written.add(line);
  append(line);
  return true;
}

// Positions come by the thousand, so those of one stretch of synchronous code share a note.
function noteReached(position) {
  if (positions.push(position) === 1) process._exiting ? flushReached() : settled.then(flushReached);
}

module.exports = { flushReached, note, noteOnce, noteReached };
