// Notes a marker in code that is compiled from a text, and whether that succeeds.
"use strict";
const vm = require("node:vm");
const workers = require("node:worker_threads");
const { arrive, isMarked } = require("../arrivals.cjs");
const { wrap } = require("../wrap.cjs");

const CONSTRUCTORS = [function () {}, async function () {}, function* () {}, async function* () {}].map((each) => each.constructor);

function noteCode(source, hasCompiled) {
  arrive("code", source, { how: "javascript", outcome: hasCompiled ? "ran" : "" });
}

function compile(source, work) {
  if (!isMarked(source)) return work();
  let hasCompiled = true;
  try {
    return work();
  } catch (error) {
    hasCompiled = error?.name !== "SyntaxError";
    throw error;
  } finally {
    noteCode(source, hasCompiled);
  }
}

function watchConstructors() {
  for (const original of CONSTRUCTORS) {
    const watched = new Proxy(original, {
      apply: (target, self, args) => compile(args.at(-1), () => target(...args)),
      construct: (target, args, subclass) => compile(args.at(-1), () => Reflect.construct(target, args, subclass)),
    });
    Object.defineProperty(original.prototype, "constructor", { value: watched });
    if (globalThis[original.name] === original) globalThis[original.name] = watched;
  }
}

// A wrapper around `eval` would take the caller's variables from it. So V8's debugger tells, which is slow to
// start, and is therefore started only when the program first asks for `eval`.
function watchEval() {
  let value = globalThis.eval;
  let session;
  function startDebugger() {
    try {
      session = new (require("node:inspector").Session)();
      session.connect();
      session.post("Debugger.enable");
      session.post("Debugger.setSkipAllPauses", { skip: true });
      for (const event of ["scriptParsed", "scriptFailedToParse"]) {
        session.on(`Debugger.${event}`, ({ params: { scriptId, url, hasSourceURL } }) => {
          if (url && !hasSourceURL) return;
          session.post("Debugger.getScriptSource", { scriptId }, (_, found) => {
            if (isMarked(found?.scriptSource)) noteCode(found.scriptSource, event === "scriptParsed");
          });
        });
      }
    } catch {
      session = true; // this Node has no inspector
    }
  }
  Object.defineProperty(globalThis, "eval", {
    get: () => (session || startDebugger(), value),
    set: (given) => (value = given),
  });
}

function watch() {
  watchConstructors();
  watchEval();
  // A test runner compiles the program's files in this way too, and gives their names.
  const isFile = (args) => args.slice(1).some((each) => /^(\/|file:)/.test(typeof each === "string" ? each : (each?.filename ?? each?.identifier)));
  for (const name of ["Script", "SourceTextModule", "compileFunction", "runInThisContext", "runInContext", "runInNewContext"]) {
    wrap(vm, name, (proceed, args) => (isMarked(args[0]) && !isFile(args) ? compile(args[0], () => proceed(args)) : proceed(args)));
  }
  wrap(workers, "Worker", (proceed, args) => (args[1]?.eval ? compile(args[0], () => proceed(args)) : proceed(args)));
}

module.exports = { watch };
