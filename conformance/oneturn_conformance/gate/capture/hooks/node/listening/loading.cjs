// Rewrites code at the last step before V8 gets it. By then a compiler such as tsx or Jest has filled its own cache.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");
const { readBundled } = require("../internals.cjs");
const { listenedPaths } = require("../callers.cjs");
const { importing, setImporting } = require("../importing.cjs");
const { expectModule } = require("../mapping.cjs");
const { script, toPath } = require("../own_code.cjs");
const { listCallSites } = require("../stacks.cjs");
const { wrap } = require("../wrap.cjs");
const { installRuntime } = require("./runtime.cjs");
const { isWanted, prepare, prepareLoaded } = require("./store.cjs");

function prepareFile(source, path, format) {
  const code = prepare(source, path, format);
  if (code === source) setImporting(false);
  else if (path === script && format === "module" && !listenedPaths.size) setImporting(true);
  expectModule(true);
  return code;
}

function watchCommonJs() {
  const { _compile } = Module.prototype;
  // Without `wrap`, which would put two more frames into the stack of each module.
  Module.prototype._compile = function (source, path, format, ...rest) {
    const isOurs = typeof source === "string" && isWanted(toPath(path));
    const code = isOurs ? prepareFile(source, path, typeof format === "string" ? format : "commonjs") : source;
    return _compile.call(this, code, path, format, ...rest);
  };
}

// The hook that was registered last sees the others' output, so ours follows each of them.
function watchWithHooks(isNeededNow) {
  const { registerHooks } = Module;
  const hooks = { load: (url, context, nextLoad) => prepareLoaded(nextLoad(url, context), toPath(url)) };
  let ours = isNeededNow ? registerHooks(hooks) : null;
  wrap(Module, "registerHooks", (proceed, args) => {
    const theirs = proceed(args);
    setImporting(false);
    ours?.deregister();
    ours = registerHooks(hooks);
    return theirs;
  });
}

// On older versions a loader needs a thread, which costs more than all the rest. So ours is registered only
// once the program has one. Until then Node reads each module through a function that can be wrapped.
function watchWithoutHooks() {
  const { register } = Module;
  let count = 0;
  function follow() {
    setImporting(false); // another thread rewrites from now on
    register(`${pathToFileURL(join(__dirname, "loader.mjs"))}?${count++}`);
  }
  wrap(Module, "register", (proceed, args) => (proceed(args), follow()));
  if (register && /--(experimental-)?loader\b/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`)) follow();

  wrap(fs.promises, "readFile", (proceed, args) => {
    const path = args.length === 1 && args[0] instanceof URL && toPath(args[0].href);
    if (path && importing.isOn && !isWanted(path)) return proceed(args).then((bytes) => (expectModule(false), bytes));
    const isLoading = isWanted(path) && listCallSites(10).some((site) => site.getFileName() === "node:internal/modules/esm/load");
    if (!isLoading || !/\.m?[jt]s$/.test(path)) return proceed(args);
    // Node reads a file of CommonJS here too if it has to guess the format, but then drops the text.
    const format = path.endsWith("ts") ? "module-typescript" : "module";
    return proceed(args).then((bytes) => Buffer.from(prepareFile(bytes.toString(), path, format)));
  });
}

// Vitest and Jest compile each file by themselves, and Jest runs it among globals of its own.
function watchScripts() {
  function rewrite(args, index, format, context) {
    const options = args[index];
    const path = toPath(typeof options === "string" ? options : (options?.filename ?? options?.identifier));
    if (typeof args[0] !== "string" || !isWanted(path) || options.cachedData) return args;
    const code = prepare(args[0], path, format);
    if (context && code !== args[0]) enter(context);
    return args.with(0, code);
  }
  function enter(context) {
    if (!entered.has(context)) installRuntime(context, vm.runInContext("(() => {}).__proto__", context));
    entered.add(context);
  }
  const [entered, rewritten] = [new WeakSet(), new WeakSet()];
  wrap(vm, "runInThisContext", (proceed, args) => proceed(rewrite(args, 1, "script")));
  wrap(vm, "compileFunction", (proceed, args) => proceed(rewrite(args, 2, "commonjs", args[2]?.parsingContext)));
  wrap(vm, "SourceTextModule", (proceed, args) => proceed(rewrite(args, 1, "module", args[1]?.context)));
  wrap(vm.Script.prototype, "runInContext", (proceed, args, script) => {
    if (rewritten.has(script)) enter(args[0]);
    return proceed(args);
  });
  wrap(vm, "Script", (proceed, args) => {
    const given = rewrite(args, 1, "script");
    const script = proceed(given);
    if (given[0] !== args[0]) rewritten.add(script);
    return script;
  });
}

function watchLoading() {
  // `registerHooks` changes how Node loads modules, so it is used only where the old way is gone.
  const needsHooks = Boolean(Module.registerHooks) && !readBundled("internal/modules/esm/load").includes("readFileAsync");
  watchCommonJs();
  if (Module.registerHooks) watchWithHooks(needsHooks);
  if (!needsHooks) watchWithoutHooks();
  watchScripts();
}

module.exports = { watchLoading };
