// Gives the gate's variables to a child or a worker that is started without them.
"use strict";
const { delimiter, join } = require("node:path");
const workers = require("node:worker_threads");
const { orders } = require("./orders.cjs");
const { wrap } = require("./wrap.cjs");

// A value that the program has set stays. The two that load the hooks are lists, and get the hook added.
function addVariables(given) {
  const gates = orders.variables;
  if (!gates) return given;
  const env = { ...gates };
  for (const name in given) if (given[name] !== undefined) env[name] = given[name]; // Node passes inherited ones on too
  const preload = JSON.stringify(join(__dirname, "index.cjs"));
  if (gates.NODE_OPTIONS && !String(env.NODE_OPTIONS).includes(preload)) env.NODE_OPTIONS += ` --require ${preload}`;
  const startup = gates.PYTHONPATH?.split(delimiter)[0];
  if (startup && !String(env.PYTHONPATH).includes(startup)) env.PYTHONPATH = [startup, env.PYTHONPATH].filter(Boolean).join(delimiter);
  return env;
}

function followWorkers() {
  wrap(workers, "Worker", (proceed, args) => {
    const env = args[1]?.env;
    return proceed(env && typeof env === "object" ? args.with(1, { ...args[1], env: addVariables(env) }) : args);
  });
}

module.exports = { addVariables, followWorkers };
