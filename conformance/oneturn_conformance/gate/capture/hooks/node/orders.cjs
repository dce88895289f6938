// What the gate has told this process. docs/hooks.md has the protocol; a member that is missing is off.
"use strict";
const { readFileSync } = require("node:fs");

const [, port, notesPath] = /^(\d+) (.+)$/s.exec(process.env.ONETURN_NOTES ?? "") ?? [];

function readOrders() {
  try {
    return JSON.parse(readFileSync(`${notesPath}.orders`, "utf8"));
  } catch {
    return null; // no gate is running, though its variables were inherited
  }
}

module.exports = { GATE: Number(port), notesPath, orders: notesPath ? readOrders() : null };
