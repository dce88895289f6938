// The calls of probes.py, through Node's clients: node probe.js NAME plain|streamed|bad-first
import assert from "node:assert/strict";
import OpenAI, { AzureOpenAI } from "openai";

const [name, how] = process.argv.slice(2);
const model = "gpt-5.4-mini";
const messages = [
  { role: "system", content: "Give the mail's topic, and how many days are left." },
  { role: "user", content: "Subject: invoice\nIt is due in three days. CANARY-7f3a" },
];
const schema = {
  type: "object",
  properties: { topic: { type: "string" }, days: { type: "integer" } },
  required: ["topic", "days"],
  additionalProperties: false,
};
const format = { name: "Summary", strict: true, schema };

// Vercel's Anthropic provider sends the bounds as prose, and still enforces them.
async function withVercel(model, stream, sendsBounds = true) {
  const [{ Output, generateText, streamText }, { z }] = await Promise.all([import("ai"), import("zod")]);
  const bounded = z.object({ topic: z.string().max(sendsBounds ? 3 : 99), days: z.number().int().min(sendsBounds ? 2 : 0) });
  const request = { model, system: messages[0].content, prompt: messages[1].content, output: Output.object({ schema: bounded }) };
  return JSON.stringify(await (stream ? streamText(request) : await generateText(request)).output);
}

const probes = {
  node_azure: (stream) => probes.node_chat(stream, new AzureOpenAI({ endpoint: process.env.AZURE_OPENAI_ENDPOINT })),
  vercel_openai: async (stream) => withVercel((await import("@ai-sdk/openai")).openai(model), stream),
  vercel_anthropic: async (stream) => withVercel((await import("@ai-sdk/anthropic")).anthropic("claude-sonnet-4-6"), stream),
  async vercel_google(stream) {
    const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
    const google = createGoogleGenerativeAI({ baseURL: "https://gemini.invalid/v1beta", apiKey: "dummy" });
    return withVercel(google("gemini-2.5-flash"), stream, false);
  },
  async node_chat(stream, client = new OpenAI()) {
    const request = { model, messages, response_format: { type: "json_schema", json_schema: format } };
    const { completions } = client.chat;
    const reply = await (stream ? completions.stream(request).finalChatCompletion() : completions.create(request));
    return reply.choices[0].message.content;
  },
  async node_responses(stream) {
    const request = { model, input: messages, text: { format: { type: "json_schema", ...format } } };
    const { responses } = new OpenAI();
    const reply = await (stream ? responses.stream(request).finalResponse() : responses.create(request));
    return reply.output[0].content[0].text;
  },
};

try {
  const summary = JSON.parse(await probes[name](how === "streamed"));
  assert(typeof summary.topic === "string" && Number.isInteger(summary.days));
} catch (error) {
  if (how !== "bad-first") throw error;
  console.log("raised");
}
