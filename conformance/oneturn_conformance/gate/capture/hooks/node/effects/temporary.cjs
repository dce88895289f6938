// Tells the files that a run may do with as it likes: those that it made itself, in the temporary folder.
"use strict";
const { lstatSync, mkdtempSync, statSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { isAbsolute, join, sep } = require("node:path");
const { hasMarker } = require("../listening/values.cjs");
const { folder, notesPath, onRun, orders } = require("../orders.cjs");
const { findRealPath, isInside, root } = require("../own_code.cjs");

const TEMPORARY_FOLDERS = [...new Set([tmpdir(), "/tmp"].flatMap((folder) => [folder, findRealPath(folder)]))];
const DEVICES = /^\/dev\/(null|tty|stdout|stderr|fd\/[12])$/;
const findStart = () => statSync(`${notesPath}.orders`, { throwIfNoEntry: false })?.mtimeMs ?? Infinity; // of the run, not of this process
let start = findStart();
const firstFolder = process.cwd();
const ownFolders = [orders.cache, process.env.ONETURN_SERVED && folder].filter(Boolean).map(findRealPath);
const redirected = new Map();
let scratch;
let count = 0;
onRun(() => {
  start = findStart();
  redirected.clear();
});

// A link that leads nowhere yet could lead anywhere, so it is never new.
function isNew(path) {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return !found || (found.birthtimeMs > start && !found.isSymbolicLink());
}

// Without `resolve`, which would take `link/..` for the folder that holds the link.
const locate = (path) => findRealPath(isAbsolute(path) ? path : process.cwd() + sep + path);

function isTemporary(given) {
  try {
    if (DEVICES.test(given)) return true;
    const path = locate(given);
    if (ownFolders.some((each) => isInside(path, each))) return true;
    if (orders.no_scratch && hasMarker(path)) return false; // a probe may have led here
    const kept = [root, firstFolder, process.cwd()].filter(Boolean);
    if (kept.some((folder) => isInside(path, folder) || isInside(folder, path))) return false;
    return TEMPORARY_FOLDERS.some((folder) => isInside(path, folder)) && isNew(path);
  } catch {
    return false;
  }
}

// A fresh path for a write that is to go nowhere. /dev/null would refuse `fsync` and `wx`, and accept `fchmod`.
function makeScratchPath(path) {
  scratch ??= mkdtempSync(join(orders.cache ?? tmpdir(), "node-fenced-"));
  redirected.set(path, join(scratch, String(count++)));
  return redirected.get(path);
}

// Where the program's last write to this path went.
const findWritten = (path) => redirected.get(path) ?? path;

module.exports = { TEMPORARY_FOLDERS, findWritten, isTemporary, locate, makeScratchPath };
