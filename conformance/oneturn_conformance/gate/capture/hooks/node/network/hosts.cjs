// Which hosts the program may reach. No answer here needs a look-up.
"use strict";
const { readFileSync } = require("node:fs");
const { orders } = require("../orders.cjs");

const LOOPBACK = /^((::ffff:)?127(\.\d+){3}|0\.0\.0\.0|::1?|(0+:){7}0*1|localhost)$/;
const allowedAddresses = new Set(); // some clients resolve an allowed name, and then connect by address
let listed;

const normalise = (host) => String(host || "localhost").toLowerCase().replace(/^\[|\]$|\.$/g, "");

// The address that the system's hosts file gives to a name.
function findListed(host) {
  if (!listed) {
    listed = new Map();
    try {
      for (const line of readFileSync("/etc/hosts", "utf8").toLowerCase().split("\n")) {
        const [address, ...names] = line.replace(/#.*/, "").trim().split(/\s+/);
        for (const name of names) if (!listed.has(name)) listed.set(name, address);
      }
    } catch {}
  }
  return listed.get(host);
}

const isLoopback = (host) => LOOPBACK.test(host) || host.endsWith(".localhost") || LOOPBACK.test(findListed(host));
const isUnder = (host, names) => names.some((name) => name && `.${host}`.endsWith(`.${normalise(name).replace(/^\./, "")}`));

function isAllowed(host) {
  return !orders.allowed_hosts || isLoopback(host) || isUnder(host, orders.allowed_hosts) || allowedAddresses.has(host);
}

module.exports = { allowedAddresses, findListed, isAllowed, isLoopback, isUnder, normalise };
