// Has Node follow source maps, so that a stack names the lines that the author wrote.
"use strict";
const Module = require("node:module");
const { importing, onImporting } = require("./importing.cjs");
const { wrap } = require("./wrap.cjs");

const setEnabled = process.setSourceMapsEnabled ?? (() => {});
let isTheirs = process.sourceMapsEnabled !== false; // the program has asked for them, or this Node does not say

// Node reads a module's map right after its text. Those of the libraries would cost a tenth of a run.
function expectModule(isOwn) {
  if (importing.isOn && !isTheirs) setEnabled(isOwn);
}

function followSourceMaps() {
  setEnabled(true);
  onImporting((isOn) => isOn || isTheirs || setEnabled(true));
  for (const [owner, name] of [[process, "setSourceMapsEnabled"], [Module, "setSourceMapsSupport"]]) {
    wrap(owner, name, (proceed, args) => ((isTheirs = true), proceed(args)));
  }
}

module.exports = { expectModule, followSourceMaps };
