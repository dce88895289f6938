// The calls of probes.py, through OpenAI's Node client: node probe.js NAME plain|streamed|bad-first
import assert from "node:assert/strict";
import OpenAI from "openai";

const [name, how] = process.argv.slice(2);
const client = new OpenAI();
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

const probes = {
  async node_chat(stream) {
    const request = { model, messages, response_format: { type: "json_schema", json_schema: format } };
    const { completions } = client.chat;
    const reply = await (stream ? completions.stream(request).finalChatCompletion() : completions.create(request));
    return reply.choices[0].message.content;
  },
  async node_responses(stream) {
    const request = { model, input: messages, text: { format: { type: "json_schema", ...format } } };
    const { responses } = client;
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
