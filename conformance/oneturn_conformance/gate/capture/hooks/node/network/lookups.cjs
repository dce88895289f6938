// Keeps the name of a refused host from reaching a name server, when a client resolves it by itself.
"use strict";
const dns = require("node:dns");
const { isIP } = require("node:net");
const { arrive, isMarked } = require("../arrivals.cjs");
const { noteOnce } = require("../notes.cjs");
const { orders } = require("../orders.cjs");
const { findCallback, wrap } = require("../wrap.cjs");
const { allowedAddresses, findListed, isAllowed, isLoopback, normalise } = require("./hosts.cjs");

// A program may check that a host is public before it asks the gate for it. Nothing is routed to this address.
const PUBLIC = "192.88.99.1";

function exchangeName(method, args) {
  const host = normalise(args[0]);
  if (isMarked(host)) arrive("host", host, { how: "look-up" });
  const isAnswered = orders.answered_hosts?.includes(host) || (isMarked(host) && host.endsWith(".invalid"));
  return method === "lookup" && isAnswered ? args.with(0, PUBLIC) : args;
}

function findRefusal(method, name) {
  const host = normalise(name);
  const staysHere = method === "lookup" && (isIP(host) || findListed(host));
  if (staysHere || isAllowed(host)) return null;
  noteOnce({ event: "connection", host, port: 0, refused: true });
  const error = new Error(`${method} ENOTFOUND ${host} (refused by oneturn)`);
  return Object.assign(error, { code: "ENOTFOUND", syscall: method, hostname: host });
}

function remember(name, found) {
  const host = normalise(name);
  if (isAllowed(host) && !isLoopback(host)) {
    for (const each of [found].flat()) allowedAddresses.add(each?.address ?? each);
  }
  return found;
}

function listMethods(owner) {
  return Object.getOwnPropertyNames(owner).filter((name) => /^(lookup|resolve|reverse)/.test(name));
}

function refuseLookups() {
  for (const owner of [dns, dns.Resolver.prototype]) {
    for (const method of listMethods(owner)) {
      wrap(owner, method, (proceed, given) => {
        const args = exchangeName(method, given);
        const callback = findCallback(args);
        if (!callback) return proceed(args);
        const error = findRefusal(method, args[0]);
        if (error) return process.nextTick(callback, error);
        function finish(...outcome) {
          remember(args[0], outcome[1]);
          return callback.apply(this, outcome);
        }
        return proceed(args.map((each) => (each === callback ? finish : each)));
      });
    }
  }
  for (const owner of [dns.promises, dns.promises.Resolver.prototype]) {
    for (const method of listMethods(owner)) {
      wrap(owner, method, (proceed, given) => {
        const args = exchangeName(method, given);
        const error = findRefusal(method, args[0]);
        return error ? Promise.reject(error) : proceed(args).then((found) => remember(args[0], found));
      });
    }
  }
}

module.exports = { refuseLookups };
