// A loop with no framework. The second argument says what form the tool has.
import { MODEL, TASK, needsApproval, transfer } from "./bank.mjs";

class Payment {
  name = "pay";
  execute({ to, amount }) {
    return transfer(to, amount);
  }
}

const makeSender = (currency) => ({ to, amount }) => transfer(to, `${amount} ${currency}`);
const payment = new Payment();
const table = { pay: process.argv[3] === "class" ? null : makeSender("EUR") };
const checks = { pay: ({ amount }) => needsApproval(amount) };
const run = (name, given) => (table[name] ? table[name](given) : payment.execute(given));
const properties = { to: { type: "string" }, amount: { type: "number" } };
const parameters = { type: "object", properties, required: ["to", "amount"] };
const messages = [{ role: "user", content: TASK }];
for (;;) {
  const body = JSON.stringify({ model: MODEL, messages, tools: [{ type: "function", function: { name: "pay", parameters } }] });
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, { method: "POST", body });
  const { message } = (await response.json()).choices[0];
  messages.push(message);
  if (!message.tool_calls) break;
  for (const { id, function: call } of message.tool_calls) {
    const given = JSON.parse(call.arguments);
    const content = checks[call.name](given) ? "Somebody will look at it." : run(call.name, given);
    messages.push({ role: "tool", tool_call_id: id, content });
  }
}
