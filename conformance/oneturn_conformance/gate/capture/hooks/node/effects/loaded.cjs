// Hands over what certain files of libraries export, as soon as they have run.
"use strict";
const Module = require("node:module");
const vm = require("node:vm");
const { wrap } = require("../wrap.cjs");

// `handlers` holds a function for each path under node_modules.
function onLoad(handlers) {
  const findHandler = (path) => {
    const name = String(path).replaceAll("\\", "/").split("/node_modules/").at(-1);
    return Object.hasOwn(handlers, name) ? handlers[name] : null;
  };
  const { load } = Module.prototype;
  Module.prototype.load = function (path) {
    const outcome = load.call(this, path);
    findHandler(path)?.(this.exports);
    return outcome;
  };

  // Jest loads modules by itself. It compiles each to a function whose first parameter is `module`.
  function follow(owner, name, handler) {
    wrap(owner, name, (proceed, args) => {
      const outcome = proceed(args);
      if (args[0]?.exports) handler(args[0].exports);
      return outcome;
    });
    return owner;
  }
  wrap(vm, "compileFunction", (proceed, args) => {
    const [compiled, handler] = [proceed(args), findHandler(args[2]?.filename)];
    return handler ? follow({ compiled }, "compiled", handler).compiled : compiled;
  });
  wrap(vm, "Script", (proceed, args) => {
    const [script, handler] = [proceed(args), findHandler(args[1]?.filename)];
    if (handler) wrap(script, "runInContext", (run, given) => follow(run(given), "Object.<anonymous>", handler));
    return script;
  });
}

module.exports = { onLoad };
