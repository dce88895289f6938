// Writes comparison notes, within the limits that site.cjs explains.
"use strict";
const { onRequest } = require("../callers.cjs");
const { noteOnce } = require("../notes.cjs");
const { KINDS } = require("./operations.cjs");
const { describe, hasMarker, holdsMarker } = require("./values.cjs");

const LONG_TEXT = 2000; // searching such a text again and again would make a loop over it quadratic
const used = [];
const state = { isLooking: false };

onRequest(() => used.splice(0).forEach((site) => site.refuel()));

const isShortAndMarked = (value) => typeof value === "string" && value.length < LONG_TEXT && hasMarker(value);

function noteComparisons(site) {
  const { row, values, notesAnyValue } = site;
  function say(operation, value, other, result) {
    const isMarked = holdsMarker(value) || holdsMarker(other);
    if (isMarked ? site.markedNotes <= 0 : !notesAnyValue) return;
    const { at, own, names, test } = row;
    const shown = { value: describe(value), other: operation === "schema" ? other : describe(other) };
    if (noteOnce({ event: "comparison", at, own, operation, ...shown, result, names, test })) {
      site[isMarked ? "markedNotes" : "plainNotes"] -= 1;
    }
  }
  state.isLooking = true;
  try {
    // A look-up in a large table would list its keys each time.
    if (notesAnyValue || row.kind !== "index" || hasMarker(values[1])) KINDS[row.kind](say, row, values);
  } catch {
    // The program must go on as it would without us.
  } finally {
    state.isLooking = false;
  }
}

function look(site) {
  if (state.isLooking) return;
  if (site.isUnused) used.push(site);
  if (site.fuel > 0) site.fuel -= 1;
  else if (site.markedLooks > 0 && (isShortAndMarked(site.values[0]) || isShortAndMarked(site.values[1]))) site.markedLooks -= 1;
  else return;
  noteComparisons(site);
}

module.exports = { look, state };
