// What the gate has told this process. docs/hooks.md has the protocol; a member that is missing is off.
"use strict";
const { readFileSync } = require("node:fs");
const { dirname } = require("node:path");

const [, port, notesPath] = /^(\d+) (.+)$/s.exec(process.env.ONETURN_NOTES ?? "") ?? [];

function readOrders() {
  try {
    return JSON.parse(readFileSync(`${notesPath}.orders`, "utf8"));
  } catch {
    return null; // no gate is running, though its variables were inherited
  }
}

const orders = notesPath ? readOrders() : null;
const runListeners = [];

// A server lives through many runs.
function beginRun() {
  Object.assign(orders, readOrders());
  for (const listener of runListeners) listener();
}

const onRun = (listener) => runListeners.push(listener);

module.exports = { GATE: Number(port), beginRun, folder: notesPath && dirname(notesPath), notesPath, onRun, orders };
