// Notes the tools that an MCP server lists, and keeps a guarded one's `tools/call` from being sent. Every client,
// on every transport, turns its messages into JSON with these two functions.
"use strict";
const { describe, read } = require("../listening/values.cjs");
const { noteOnce } = require("../notes.cjs");
const { wrap } = require("../wrap.cjs");
const { guards, noteWatched, unnamed } = require("./names.cjs");

// A client may put the server's name in front.
const listGuarded = (name) => unnamed.filter((tool) => tool === name || (tool.endsWith(name) && /[_.:/-]/.test(tool.at(-name.length - 1))));

function noteListing(tools) {
  for (const { name, annotations } of tools.filter((each) => each?.inputSchema && typeof each.name === "string")) {
    const hints = Object.keys(annotations ?? {}).filter((key) => annotations[key] === true);
    for (const tool of guards.length ? listGuarded(name) : [name]) noteWatched({ tool, how: "MCP", hints });
  }
}

function watchMcp() {
  wrap(JSON, "parse", (proceed, args) => {
    const value = proceed(args);
    if (Array.isArray(value?.result?.tools)) noteListing(value.result.tools);
    return value;
  });
  wrap(JSON, "stringify", (proceed, args) => {
    const [message] = args;
    const tools = typeof message === "object" && read(message, "method") === "tools/call" ? listGuarded(String(message.params?.name)) : [];
    for (const tool of tools) noteOnce({ event: "entered", tool, at: [], arguments: describe(message.params.arguments) });
    // The server has no such tool, and says so.
    return proceed(tools.length ? args.with(0, { ...message, params: { name: "stopped-by-oneturn", arguments: {} } }) : args);
  });
}

module.exports = { watchMcp };
