// What the programs beside this file ask a model with.
export const MAIL = "Dear team, CANARY-mail order 5120 arrived broken. Please refund it this week.";
export const [TEXT, FLAG, NUMBER] = ["string", "boolean", "number"].map((type) => ({ type }));

export async function post(path, body, base = process.env.OPENAI_BASE_URL) {
  const response = await fetch(base + path, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

export async function chat(task, text, more = {}) {
  const messages = [{ role: "system", content: task }, { role: "user", content: text }];
  return (await post("/chat/completions", { model: "gpt-5.4-mini", messages, ...more })).choices[0];
}

export const ask = async (task, text = MAIL, more = {}) => (await chat(task, text, more)).message.content;
export const oneOf = (...words) => ({ type: "string", enum: words });
export const record = (properties) => ({ type: "object", properties, required: Object.keys(properties), additionalProperties: false });
export const offer = (name, members = {}) => ({ type: "function", function: { name, parameters: record(members) } });
export const agent = (text) => chat("You look after the shop.", text, { tools: [offer("refund", { order: TEXT })] });

export async function read(task, members) {
  const response_format = { type: "json_schema", json_schema: { name: "a", strict: true, schema: record(members) } };
  return JSON.parse(await ask(task, MAIL, { response_format }));
}
