// Rewrites each file once for all runs, and keeps the result in the orders' `cache` folder and nowhere else.
"use strict";
const { createHash } = require("node:crypto");
const { readFileSync, renameSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { threadId } = require("node:worker_threads");
const { orders } = require("../orders.cjs");
const { isOwn } = require("../own_code.cjs");
const { isRewritten } = require("../rewriting/marks.cjs");

const LARGEST = 4 * 2 ** 20;
const { parse, stringify } = JSON;
const libraries = new Set(orders.libraries ?? []);
const tables = new Map();

const isWanted = (path) => Boolean(path) && !path.endsWith(".json") && (libraries.has(path) || isOwn(path));
const locate = (name) => join(orders.cache, `node-${name}`);

// Other runs read the folder at the same time.
function save(name, text) {
  try {
    const draft = locate(`${name}.${process.pid}.${threadId}`);
    writeFileSync(draft, text);
    renameSync(draft, locate(name));
    return true;
  } catch {
    return false;
  }
}

// `format` is one of Node's, or "script". `isForAnotherThread` means that only the folder can hand the table over.
function prepare(source, path, format, isForAnotherThread = false) {
  if (source.length > LARGEST || isRewritten(source)) return source;
  const digest = createHash("sha256").update(`${process.version} ${format} ${path} ${orders.guards}\0`).update(source).digest("hex");
  const key = `f${digest.slice(0, 14)}`;
  try {
    const code = readFileSync(locate(`${key}.js`), "utf8");
    if (code && !isForAnotherThread) readTable(key);
    return code || source;
  } catch {} // it is not there yet
  try {
    const { code, table } = require("../rewriting/rewrite.cjs").rewrite(source, { path, key, format, isLibrary: !isOwn(path) });
    const text = stringify(table);
    tables.set(key, parse(text));
    const isSaved = save(`${key}.json`, text) && save(`${key}.js`, code);
    return isSaved || !isForAnotherThread ? code : source;
  } catch {
    save(`${key}.js`, ""); // it runs as it is, and no later run tries again
    return source;
  }
}

function readTable(key) {
  if (!tables.has(key)) tables.set(key, parse(readFileSync(locate(`${key}.json`), "utf8")));
  return tables.get(key);
}

// For the result of a module loader's `load` hook. CommonJS is left to `Module.prototype._compile`.
function prepareLoaded(loaded, path, isForAnotherThread) {
  if (!/^module(-typescript)?$/.test(loaded.format) || !loaded.source || !isWanted(path)) return loaded;
  const source = typeof loaded.source === "string" ? loaded.source : new TextDecoder().decode(loaded.source);
  return { ...loaded, source: prepare(source, path, loaded.format, isForAnotherThread) };
}

module.exports = { isWanted, prepare, prepareLoaded, readTable };
