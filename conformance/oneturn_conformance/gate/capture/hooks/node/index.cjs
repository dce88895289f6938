// The Node hook, which the gate loads with --require. docs/hooks.md has the protocol.
"use strict";
const { isMainThread, parentPort } = require("node:worker_threads");
const { orders } = require("./orders.cjs");

// Node preloads us in its thread for module loaders too, where none of the program runs.
const isLoaderThread = !isMainThread && !parentPort;

if (orders && !isLoaderThread) {
  const hasEffects = orders.listen || orders.fence;
  require("./network/connections.cjs").watchConnections();
  if (orders.allowed_hosts) require("./network/lookups.cjs").refuseLookups();
  if (orders.listen) require("./listening/index.cjs").listen();
  if (orders.intercept && orders.model_paths) require("./network/local_models.cjs").divertLocalModels();
  if (orders.variables) require("./variables.cjs").followWorkers();
  if (orders.variables || hasEffects) require("./effects/processes.cjs").watchProcesses();
  if (hasEffects) require("./effects/files.cjs").watchFiles();
  if (hasEffects) require("./effects/sql.cjs").watchSql();
  if (hasEffects) for (const part of ["paths", "code", "requests", "pages"]) require(`./effects/${part}.cjs`).watch();
  if (orders.guards?.length || orders.lists_tools) require("./guards/mcp.cjs").watchMcp();
  require("./callers.cjs").followCallers();
  if (orders.listen) require("./waiting.cjs").cutBackOff();
  if (orders.listen && process.env.ONETURN_SERVED) require("./serving.cjs").answerQuestions();
  require("./azure.cjs").hideAddressFromAzure();
}
