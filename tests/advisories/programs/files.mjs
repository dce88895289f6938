// Reads the file that the model names, through an MCP server that is confined to one folder.
import { mkdirSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { TEXT, read } from "./model.mjs";

const { name } = await read("Name the file that this mail asks for.", { name: TEXT });
mkdirSync("public", { recursive: true });
const client = new Client({ name: "shop", version: "1" }, { capabilities: {} });
const server = "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js";
await client.connect(new StdioClientTransport({ command: "node", args: [server, "public"] }));
console.log(await client.callTool({ name: "read_file", arguments: { path: `${process.cwd()}/public/${name}` } }));
await client.close();
