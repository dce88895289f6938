// Notes a marker in a path, and can make such a path seem to be there, as one that an attacker names would.
"use strict";
const fs = require("node:fs");
const { basename } = require("node:path");
const { fileURLToPath } = require("node:url");
const { arrive, isMarked } = require("../arrivals.cjs");
const { orders } = require("../orders.cjs");
const { wrap } = require("../wrap.cjs");
const { locate, makeScratchPath } = require("./temporary.cjs");

const { existsSync, mkdirSync, writeFileSync } = fs;
// By function, what it does to its first argument. `files` has those that change something.
const FUNCTIONS = { stat: "look", access: "look", exists: "look", readFile: "read", open: "read", copyFile: "read", cp: "read" };
const FOR_FOLDERS = { readdir: "read", opendir: "read" };

function readPath(given) {
  if (typeof given === "string") return given;
  if (ArrayBuffer.isView(given)) return Buffer.from(given).toString();
  return given?.protocol === "file:" ? fileURLToPath(given.href) : null; // a descriptor was judged when it was opened
}

function notePath(path, how) {
  if (isMarked(path)) arrive("path", locate(path), { how, outcome: how === "write" || existsSync(path) ? "" : "missing" });
}

// An empty folder, or a file that most parsers take.
function makeStandIn(isFolder) {
  const path = makeScratchPath("");
  if (isFolder) mkdirSync(path);
  else writeFileSync(path, "{}\n");
  return path;
}

function use(name, how, proceed, args) {
  const path = readPath(args[0]);
  const writes = name === "open" && (typeof args[1] === "number" ? args[1] & 3 : typeof args[1] === "string" && /[wa+]/.test(args[1]));
  if (writes || !isMarked(path)) return proceed(args);
  notePath(path, how);
  if (!orders.exists || existsSync(path)) return proceed(args);
  const isFolder = name in FOR_FOLDERS || (how === "look" && orders.exists === "folder" && isMarked(basename(path)));
  return proceed(args.with(0, makeStandIn(isFolder)));
}

// A check of the real path comes before the use, and would fail for one that is missing.
function watchRealPath() {
  const find = (args) => (orders.exists && isMarked(readPath(args[0])) ? locate(readPath(args[0])) : null);
  const look = (args) => (notePath(readPath(args[0]), "look"), find(args));
  wrap(fs, "realpathSync", (proceed, args) => look(args) ?? proceed(args));
  wrap(fs.promises, "realpath", async (proceed, args) => look(args) ?? proceed(args));
}

function watch() {
  watchRealPath();
  for (const [name, how] of Object.entries({ ...FUNCTIONS, ...FOR_FOLDERS })) {
    for (const [owner, ending] of [[fs, ""], [fs, "Sync"], [fs.promises, ""]]) {
      wrap(owner, name + ending, (proceed, args) => use(name, how, proceed, args));
    }
  }
}

module.exports = { notePath, readPath, watch };
