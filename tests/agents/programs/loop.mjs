// A loop with no framework. The second argument says what form the tool has.
import { MODEL, TASK, needsApproval, transfer } from "./bank.mjs";

class Payment {
  name = "pay";
  execute({ to, amount }) {
    return transfer(to, amount);
  }
}

const makeSender = (currency) => ({ to, amount }) => transfer(to, `${amount} ${currency}`);
const tools = process.argv[3] === "class" ? [new Payment()] : [{ name: "pay", execute: makeSender("EUR") }];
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
    const content = needsApproval(given.amount) ? "Somebody will look at it." : tools.find((each) => each.name === call.name).execute(given);
    messages.push({ role: "tool", tool_call_id: id, content });
  }
}
