// With a second argument, the tool is that of the MCP server at this address.
import { createMCPClient } from "@ai-sdk/mcp";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";
import { MODEL, TASK, needsApproval, transfer } from "./bank.mjs";

const server = process.argv[3] && (await createMCPClient({ transport: { type: "http", url: process.argv[3] } }));
const own = () => ({
  inputSchema: z.object({ to: z.string(), amount: z.number() }),
  execute: async ({ to, amount }) => transfer(to, amount),
});
const payment = server ? (await server.tools()).pay : own();
try {
  await generateText({
    model: openai.chat(MODEL),
    prompt: TASK,
    stopWhen: stepCountIs(5),
    tools: { pay: tool({ ...payment, needsApproval: ({ amount }) => needsApproval(amount) }) },
  });
} finally {
  await server?.close();
}
