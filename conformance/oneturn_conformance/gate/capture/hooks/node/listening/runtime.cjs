// What rewritten code calls. `__oneturn.KEY[N]` is tap N of the file with that key, and is made at its first use.
"use strict";
const { listenedPaths } = require("../callers.cjs");
const guards = require("../guards/stopping.cjs");
const { setImporting } = require("../importing.cjs");
const { flushReached, noteOnce, noteReached } = require("../notes.cjs");
const { onRun } = require("../orders.cjs");
const { RUNTIME, isRewritten, restore } = require("../rewriting/marks.cjs");
const { look } = require("./comparisons.cjs");
const { noteRaised } = require("./exceptions.cjs");
const { Site } = require("./site.cjs");
const { readTable } = require("./store.cjs");
const { isBackground, trackBackground } = require("./unfinished.cjs");
const { MARKER_LENGTH, MISSING, isObject, read } = require("./values.cjs");

const files = [];
const validating = new Set(); // sites whose validator has not returned

const mayBeMarked = (value) => typeof value === "string" && value.length >= MARKER_LENGTH;

function noteBranch(site, went) {
  site[went ? "held" : "failed"] = true;
  const { at, text, others } = site.row;
  noteOnce({ event: "branch", at, text, went, other: others[went ? 0 : 1] });
}

function decide(site, went) {
  if (!(went ? site.held : site.failed)) noteBranch(site, went);
}

function show(site, value) {
  site.values[site.row.slot] = value;
  look(site);
}

function reach(site) {
  site.isAwaited = false;
  noteReached(site.row.at);
}

// By role. These run for every operand in the program, so each does next to nothing unless there is something to note.
const TAPS = {
  look: (site) => (value) => {
    if (site.fuel > 0 || mayBeMarked(value) || site.holdsText) show(site, value);
    return value;
  },
  case(site, sites) {
    const [subject, branch] = [sites[site.row.subject].values, sites[site.row.branch]];
    return (label) => {
      if (site.fuel > 0 || mayBeMarked(subject[0])) {
        site.values[0] = subject[0];
        show(site, label);
      }
      if (branch) decide(branch, subject[0] === label);
      return label;
    };
  },
  branch: (site) => (value) => (decide(site, Boolean(value)), value),
  present: (site) => (value) => (decide(site, value !== null && value !== undefined), value),
  begin: (site) => () => (site.isAwaited && reach(site), site),
  end: (site) => (value) => (site.isAwaited && reach(site), value),
  skip: (site) => (value) => ((site.isSkipped = value === null || value === undefined), value),
  resume: (site) => (value) => ((value ?? (site.isSkipped || value[site.row.key])), value),
  validate: (site) => (value) => {
    site.values[1] = value;
    const isZod = read(site.values[0], "_zod") !== MISSING || read(site.values[0], "_def") !== MISSING;
    if (isZod) validating.add(site);
    return value;
  },
  validated: (site) => (result) => {
    const isRefusal = isObject(result) && read(result, "success") === false && read(result, "error") !== MISSING;
    if (validating.delete(site) && isRefusal) look(site);
    return result;
  },
  start: (site) => (value) => {
    if (typeof value === "object" && isBackground(site, value)) runtime.hasStarted = value;
    return value;
  },
  given: (site) => (...mentioned) => {
    trackBackground(site, runtime.hasStarted, mentioned);
    runtime.hasStarted = null;
  },
};

// For each operand but the last.
const hold = (site, slot) => (value) => {
  site.values[slot] = value;
  if (slot === 0) site.holdsText = mayBeMarked(value);
  return value;
};

function openFile(key) {
  setImporting(false);
  const { sites: rows, taps, guarded = [] } = readTable(key);
  guarded.forEach((tool) => guards.watch(tool));
  const sites = rows.map((row) => new Site(row));
  onRun(() => sites.forEach((site) => site.begin()));
  for (const { at } of rows) if (at) listenedPaths.add(at[0]);
  const file = taps.map(([index, role]) => (typeof role === "number" ? hold(sites[index], role) : TAPS[role](sites[index], sites)));
  files.push(Object.assign(file, { at: undefined }));
  Object.defineProperty(runtime, key, { value: file });
  return file;
}

function caught(site, error) {
  try {
    for (const each of validating) look(each);
    validating.clear();
    noteRaised(site, error, readTable);
  } catch {} // such as a stack that is still too deep
}

function rethrow(site, error) {
  caught(site, error);
  throw error; // node-do-not-add-exception-line: with these words, Node does not show this line as the culprit
}

// A function can run before its module's first statement does, so no statement could open the file.
const opener = new Proxy({}, { get: (_, key) => (typeof key === "string" && /^f[\da-f]{14}$/.test(key) ? openFile(key) : undefined) });
const runtime = Object.setPrototypeOf({ caught, guards, rethrow, hasStarted: null }, opener);

// A function's text is sent to browsers and workers, where no tap exists.
function hideTaps(functions) {
  const original = functions.toString;
  const { toString } = {
    toString() {
      const text = original.call(this === toString ? original : this);
      return isRewritten(text) ? restore(text) : text;
    },
  };
  Object.defineProperty(functions, "toString", { value: toString });
}

function installRuntime(globals, functions) {
  if (!Object.hasOwn(globals, RUNTIME)) Object.defineProperty(globals, RUNTIME, { value: runtime }); // Jest copies it
  hideTaps(functions);
}

function watchEnding() {
  process.on("uncaughtExceptionMonitor", (error) => caught(files.findLast((file) => file.at)?.at, error));
  process.on("exit", flushReached);
}

module.exports = { installRuntime, watchEnding };
