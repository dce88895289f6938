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

async function withBedrock(stream, options) {
  const { BedrockRuntime } = await import("@aws-sdk/client-bedrock-runtime");
  const request = {
    modelId: "us.anthropic.claude-sonnet-4-6",
    system: [{ text: messages[0].content }],
    messages: [{ role: "user", content: [{ text: messages[1].content }] }],
    outputConfig: { textFormat: { type: "json_schema", structure: { jsonSchema: { schema: JSON.stringify(schema) } } } },
  };
  const client = new BedrockRuntime(options);
  if (!stream) return (await client.converse(request)).output.message.content[0].text;
  let text = "";
  for await (const event of (await client.converseStream(request)).stream) text += event.contentBlockDelta?.delta.text ?? "";
  return text;
}

const probes = {
  node_bedrock: (stream) => withBedrock(stream, {}),
  node_bedrock_own: (stream) => withBedrock(stream, { endpoint: "https://bedrock.invalid" }),
  async vercel_gateway(stream) {
    const gateway = (await import("ai")).createGateway({ baseURL: "https://gateway.invalid/v3/ai" });
    return withVercel(gateway(`openai/${model}`), stream);
  },
  async node_anthropic(stream) {
    const loading = [import("@anthropic-ai/sdk"), import("@anthropic-ai/sdk/helpers/zod"), import("zod")];
    const [{ Anthropic }, { zodOutputFormat }, { z }] = await Promise.all(loading);
    const shape = z.object({ topic: z.string().regex(/^[A-Z]\d{3}$/), days: z.int().min(2), due: z.iso.date(), from: z.email() });
    const request = { model: "claude-sonnet-4-6", max_tokens: 512, messages: messages.slice(1), output_config: { format: zodOutputFormat(shape) } };
    const calls = new Anthropic().messages;
    return JSON.stringify((await (stream ? calls.stream(request).finalMessage() : calls.parse(request))).parsed_output);
  },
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
