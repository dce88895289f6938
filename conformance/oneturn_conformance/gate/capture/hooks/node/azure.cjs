// `new AzureOpenAI({ endpoint })` throws if OPENAI_BASE_URL is set, and the gate sets it for other clients.
"use strict";
const { importing } = require("./importing.cjs");
const { GATE } = require("./orders.cjs");
const { listCallSites } = require("./stacks.cjs");

function hideAddressFromAzure() {
  let env = process.env;
  function get() {
    const asker = !importing.isOn && listCallSites(3).find((site) => site.isConstructor());
    const hides = asker && /AzureOpenAI/.test(asker.getFunctionName()) && env.OPENAI_BASE_URL?.includes(`:${GATE}`);
    return hides ? { ...env, OPENAI_BASE_URL: undefined } : env;
  }
  Object.defineProperty(process, "env", { get, set: (value) => (env = value), enumerable: true, configurable: true });
}

module.exports = { hideAddressFromAzure };
