// Which guarded tool a name stands for.
"use strict";
const { noteOnce } = require("../notes.cjs");
const { onRun, orders } = require("../orders.cjs");

const guards = orders.guards ?? []; // each a tool, and its function or ""
const plain = (name) => String(name).replace(/[_-]/g, "").toLowerCase();

// `owner` is the class of a method.
function findByFunction(name, owner) {
  const fits = ([tool, given]) => (given ? given === name || given === `${owner}.${name}` : plain(name) === plain(tool));
  return name === undefined ? undefined : guards.find(fits)?.[0];
}

// Those whose function the user has left to us.
const unnamed = guards.filter(([, given]) => !given).map(([tool]) => tool);

// The members in which frameworks keep what a tool does.
const DEEDS = ["execute", "func", "fn", "handler", "run", "_call", "call", "invoke", "executor", "function"];

const watched = new Map(); // a server defines its tools once for all its runs
onRun(() => watched.forEach(noteWatched));

function noteWatched(members) {
  watched.set(members.tool, members);
  noteOnce({ event: "watched", ...members });
}

module.exports = { DEEDS, findByFunction, guards, noteWatched, unnamed };
