// The Node hook, which the gate loads with --require. docs/hooks.md has the protocol.
"use strict";
const { orders } = require("./orders.cjs");

if (orders) {
  require("./network/connections.cjs").watchConnections();
  if (orders.allowed_hosts) require("./network/lookups.cjs").refuseLookups();
  require("./callers.cjs").followCallers();
  require("./azure.cjs").hideAddressFromAzure();
}
