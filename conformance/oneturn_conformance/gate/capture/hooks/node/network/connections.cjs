// Sends web traffic to the gate, refuses what may not leave, and notes every other connection.
"use strict";
const dgram = require("node:dgram");
const { subscribe } = require("node:diagnostics_channel");
const { Server, Socket } = require("node:net");
const { arrive, isMarked } = require("../arrivals.cjs");
const { isStopped } = require("../effects/fence.cjs");
const { isTemporary } = require("../effects/temporary.cjs");
const { note, noteOnce } = require("../notes.cjs");
const { GATE, orders } = require("../orders.cjs");
const { findCallback, wrap } = require("../wrap.cjs");
const { isAllowed, isLoopback, isUnder, normalise } = require("./hosts.cjs");

const LAUNCHER = /tsx-\w+[\\/]\d+\.pipe$/; // how tsx talks to its own parent
const FIRST_RANDOM_PORT = 32768;
const servers = new Set();

// What the program serves itself is no effect on the world. A child's port is picked anew in each run.
function isFenced(host, port, isUnix) {
  if (isUnix) return !isTemporary(host) && isStopped("connection", host);
  if (!isLoopback(host)) return isStopped("connection", `${host}:${port}`);
  if ([...servers].some((server) => server.address()?.port === port)) return false;
  return isStopped("connection", `localhost:${port < FIRST_RANDOM_PORT ? port : "<port>"}`);
}

// Notes a connection, and returns the error that it is to fail with, if any.
function judge(host, port, isUnix = false) {
  if (!isUnix && isMarked(host)) arrive("host", host);
  const refused = !isUnix && !isAllowed(host);
  noteOnce({ event: "connection", host, port, refused });
  if (!refused && !isFenced(host, port, isUnix)) return null;
  const error = new Error(`connect ECONNREFUSED ${host}:${port} (refused by oneturn)`);
  return Object.assign(error, { code: "ECONNREFUSED", syscall: "connect", address: host, port });
}

function readOptions(args) {
  const [first, second] = args;
  if (typeof first === "object") return first ?? {};
  if (typeof first === "string" && Number.isNaN(Number(first))) return { path: first };
  return { port: first, host: typeof second === "string" ? second : undefined };
}

// TLS and HTTP/2 connect through the same method.
function watchSockets() {
  const direct = (process.env.NO_PROXY ?? "").split(",");
  let fetching = "";
  subscribe("undici:client:beforeConnect", ({ connectParams: to }) => (fetching = `${to.hostname}:${to.port}`));

  wrap(Socket.prototype, "connect", (proceed, given, socket) => {
    const args = Array.isArray(given[0]) ? given[0] : given;
    const options = readOptions(args);
    const host = options.path ? String(options.path) : normalise(options.host);
    const port = options.path ? 0 : Number(options.port);
    if (Number.isNaN(port) || (port === GATE && isLoopback(host)) || LAUNCHER.test(host)) return proceed(given);
    const connectTo = (changes) => proceed([{ ...options, path: undefined, ...changes }, findCallback(args)]);

    // Few of Node's clients use a proxy by themselves.
    const isWeb = port === 80 || port === 443 || options._agentKey || [options.ALPNProtocols].flat().includes("h2") || fetching === `${host}:${port}`;
    if (orders.intercept && isWeb && !options.path && !isLoopback(host) && !isUnder(host, direct)) {
      socket.prependOnceListener("connect", () => note({ event: "diverted", port: socket.localPort, host }));
      return connectTo({ host: "127.0.0.1", port: GATE, family: 4, localAddress: undefined });
    }
    const error = judge(host, port, Boolean(options.path));
    if (!error) return proceed(given);
    // A look-up of ours that fails takes Node's usual way to an error, and sends nothing.
    return connectTo({ host: "refused.invalid", port, lookup: (...rest) => process.nextTick(rest.at(-1), error) });
  });
}

function watchDatagrams() {
  wrap(dgram.Socket.prototype, "connect", (proceed, args, socket) => {
    const error = judge(normalise(typeof args[1] === "string" && args[1]), Number(args[0]));
    if (!error) return proceed(args);
    process.nextTick(findCallback(args) ?? (() => socket.emit("error", error)), error);
  });
  wrap(dgram.Socket.prototype, "send", (proceed, args) => {
    // The forms are (data, port, host) and (data, offset, length, port, host). Once connected, there is no port.
    const [port, host] = args.slice(typeof args[2] === "number" ? 3 : 1);
    const error = Number(port) > 0 && judge(normalise(typeof host === "string" && host), Number(port));
    if (!error) return proceed(args);
    process.nextTick(findCallback(args) ?? (() => {}), error); // a datagram may get lost in silence
  });
}

function watchConnections() {
  wrap(Server.prototype, "listen", (proceed, args, server) => (servers.add(server), proceed(args)));
  // Node 22 warns that the proxy which the gate has asked for is experimental.
  wrap(process, "emit", (proceed, args) => (args[0] === "warning" && args[1]?.code === "UNDICI-EHPA") || proceed(args));
  watchSockets();
  watchDatagrams();
}

module.exports = { watchConnections };
