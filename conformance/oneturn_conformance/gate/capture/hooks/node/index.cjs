// The Node hook, which the gate loads with --require. docs/hooks.md has the protocol.
"use strict";
const { isMainThread, parentPort } = require("node:worker_threads");
const { orders } = require("./orders.cjs");

// Node preloads us in its thread for module loaders too, where none of the program runs.
const isLoaderThread = !isMainThread && !parentPort;

if (orders && !isLoaderThread) {
  require("./network/connections.cjs").watchConnections();
  if (orders.allowed_hosts) require("./network/lookups.cjs").refuseLookups();
  if (orders.listen) require("./listening/index.cjs").listen();
  require("./callers.cjs").followCallers();
  require("./azure.cjs").hideAddressFromAzure();
}
