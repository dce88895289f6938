// Gives Node a cache of the gate's for what V8 has compiled, and keeps rewritten code out of the program's own.
"use strict";
const { readFileSync, readdirSync, statSync, unlinkSync } = require("node:fs");
const Module = require("node:module");
const { join } = require("node:path");
const { orders } = require("../orders.cjs");
const { isInside } = require("../own_code.cjs");
const { RUNTIME } = require("../rewriting/marks.cjs");
const { wrap } = require("../wrap.cjs");

function removeRewritten(folder) {
  try {
    Module.flushCompileCache();
    for (const path of readdirSync(folder).map((name) => join(folder, name))) {
      const isNew = statSync(path).mtimeMs >= performance.timeOrigin - 1000;
      if (isNew && readFileSync(path).includes(RUNTIME)) unlinkSync(path);
    }
  } catch {} // Node would reject such an entry anyway, since the source differs
}

function guardCompileCache() {
  // NODE_COMPILE_CACHE takes effect before any hook does, and cannot be turned elsewhere.
  const folder = Module.getCompileCacheDir?.();
  if (folder && !(orders.cache && isInside(folder, orders.cache))) process.on("exit", () => removeRewritten(folder));
  if (orders.cache) wrap(Module, "enableCompileCache", (proceed) => proceed([join(orders.cache, "node-compiled")]));
  if (orders.cache && !orders.cold && !folder) Module.enableCompileCache?.();
}

module.exports = { guardCompileCache };
