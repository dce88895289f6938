// Reports what the program does with answers. Its code is rewritten as it is loaded, and then calls the runtime.
"use strict";
const { guardCompileCache } = require("./compile_cache.cjs");
const { findLibraries } = require("./libraries.cjs");
const { watchLoading } = require("./loading.cjs");
const { installRuntime, watchEnding } = require("./runtime.cjs");
const { watchUnfinished } = require("./unfinished.cjs");

function listen() {
  installRuntime(globalThis, Function.prototype);
  guardCompileCache();
  watchLoading();
  findLibraries();
  watchEnding();
  watchUnfinished();
}

module.exports = { listen };
