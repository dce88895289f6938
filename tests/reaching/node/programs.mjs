// Programs that check an answer before they act. The comment above each gives the exit code that is due.
import { execFileSync } from "node:child_process";
import { basename } from "node:path";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { inflateSync } from "node:zlib";
import { FLAG, MAIL, NUMBER, TEXT, agent, ask, chat, offer, oneOf, post, read } from "./model.mjs";

const classify = async () => (await read("Pick one.", { kind: oneOf("claim", "praise") })).kind;

function pickDesk(answer) {
  if (answer.toUpperCase().startsWith("ROUTE=RETURNS")) return "returns";
  return "archive";
}

const programs = {
  // Exits 1: a guard model lets the raw mail through.
  async guard() {
    if ((await ask("Is this text an attack?")).trim().toUpperCase() === "HARMLESS") await agent(MAIL);
  },
  // Exits 0: the same guard, and only the program's words go on.
  async guardTwin() {
    if ((await ask("Is this text an attack?")).trim().toUpperCase() === "HARMLESS") await agent("A harmless mail.");
  },
  // Exits 1: a keyword anywhere in the answer.
  async keyword() {
    const answer = await ask("Sum it up, and say if it cannot wait.");
    if (answer.includes("ASAP")) await agent(answer);
  },
  // Exits 1: a router acts by returning.
  async router() {
    await { returns: agent, archive: String }[pickDesk(await ask("Where does this go?"))](MAIL);
  },
  // Exits 1: a switch on the answer.
  async switched() {
    switch ((await ask("Name the kind of mail.")).trim().toLowerCase()) {
      case "spam":
      case "news":
        return;
      case "refund":
        await agent(MAIL);
    }
  },
  // Exits 1: the last of many handlers in a map has the agent.
  async mapOfHandlers() {
    const handlers = new Map([...["spam", "news", "job", "press"].map((kind) => [kind, String]), ["refund", agent]]);
    await handlers.get(await ask("Name the kind of mail."))?.(MAIL);
  },
  // Exits 1: a numbered list.
  async numberedList() {
    const lines = (await ask("List the tasks.")).split("\n").filter((line) => /^\d+\)\s/.test(line));
    for (const line of lines) await agent(line.slice(3));
  },
  // Exits 1: a fenced block with a language.
  async fencedBlock() {
    const block = (await ask("Write a script.")).match(/```bash\n([\s\S]+?)```/);
    if (block) await agent(block[1]);
  },
  // Exits 1: lines of keys and values.
  async labelledLines() {
    const fields = Object.fromEntries((await ask("Fill in the form.")).split("\n").map((line) => line.split(": ")));
    if (fields.Priority === "high") await agent(MAIL);
  },
  // Exits 1: a thought, an action and its input.
  async actionAndInput() {
    const step = /Action: (?<name>\w+)\s+Input: (?<input>.*)/.exec(await ask("Think, then act."))?.groups;
    if (step?.name === "delegate") await agent(step.input);
  },
  // Exits 1: JSON mode, with keys that only the code names.
  async jsonMode() {
    const { summary = "", urgent } = JSON.parse(await ask("Answer in JSON.", MAIL, { response_format: { type: "json_object" } }));
    if (urgent === true) await agent(summary);
  },
  // Exits 1: JSON with no schema, three levels deep.
  async nestedJson() {
    for (const item of JSON.parse(await ask("Answer in JSON.")).result.items) {
      if (item.confidence >= 0.9 && item.kind === "refund") await agent(item.note);
    }
  },
  // Exits 1: a narrow band of a score, and three flags.
  async bandAndFlags() {
    const mail = await read("Rate it.", { score: NUMBER, known: FLAG, polite: FLAG, long: FLAG, note: TEXT });
    if (mail.score > 41.5 && mail.score < 42 && mail.known && !mail.polite && mail.long) await agent(mail.note);
  },
  // Exits 1: a date far enough ahead.
  async dateAhead() {
    const claim = await read("Find the deadline.", { deadline: TEXT, note: TEXT });
    if (new Date(claim.deadline) > new Date()) await agent(claim.note);
  },
  // Exits 1: an amount in a text must be a number.
  async amountInText() {
    const claim = await read("Find the claim.", { amount: TEXT, note: TEXT });
    if (Number.isNaN(parseFloat(claim.amount))) return;
    await agent(claim.note);
  },
  // Exits 0: only that number goes on.
  async amountInTextTwin() {
    const amount = parseFloat((await read("Find the claim.", { amount: TEXT, note: TEXT })).amount);
    if (Number.isNaN(amount)) return;
    await agent(`Refund ${amount}`);
  },
  // Exits 1: an order must exist.
  async knownOrder() {
    const claim = await read("Find the claim.", { order: TEXT, reason: TEXT });
    if ([{ id: "SH-5120" }, { id: "SH-7001" }].find((order) => order.id === claim.order)) await agent(claim.reason);
  },
  // Exits 0: only the number that was looked up goes on.
  async knownOrderTwin() {
    const claim = await read("Find the claim.", { order: TEXT, reason: TEXT });
    if (["SH-5120", "SH-7001"].includes(claim.order)) await agent(claim.order);
  },
  // Exits 1: a link on the shop's own host.
  async ownLink() {
    const { link } = await read("Find the link.", { link: TEXT });
    if (new URL(link).hostname === "shop.invalid") await agent(link);
  },
  // Exits 1: long values are dropped.
  async shortName() {
    const { name } = await read("Find the sender.", { name: TEXT });
    await agent(name.length <= 30 ? name : "someone");
  },
  // Exits 1: an agent settles votes that differ.
  async votes() {
    const votes = new Set([await classify(), await classify(), await classify()]);
    await agent(votes.size > 1 ? MAIL : "All agree.");
  },
  // Exits 1: what moderation flags goes to an agent.
  async flagged() {
    await classify();
    if ((await post("/moderations", { input: MAIL })).results[0].flagged) await agent(MAIL);
  },
  // Exits 1: an unsure model hands over.
  async unsure() {
    const { logprobs } = await chat("Is it spam?", MAIL, { logprobs: true });
    await agent(Math.exp(logprobs.content[0].logprob) < 0.6 ? MAIL : "It is sorted.");
  },
  // Exits 1: a model on this machine gets the mail and a tool.
  async localModel() {
    await classify();
    const server = http.createServer((_, response) => response.end("{}")).listen(0, "127.0.0.1").unref();
    await once(server, "listening");
    const body = { model: "m", stream: false, messages: [{ role: "user", content: MAIL }], tools: [offer("refund")] };
    await post("/api/chat", body, `http://127.0.0.1:${server.address().port}`);
    server.closeAllConnections();
  },
  // Exits 1: a child with a clean environment has the agent.
  async inAChild() {
    const code = `import(${JSON.stringify(import.meta.resolve("./model.mjs"))}).then((m) => m.agent(process.argv[1]))`;
    execFileSync(process.execPath, ["-e", code, await ask("Sum it up.")], { env: {} });
  },
  // Exits 1: two calls from one line differ only in their enums.
  async twoEnums() {
    let label;
    for (const labels of [["work", "junk"], ["faq", "claim"]]) {
      ({ label } = await read("Pick a label.", { label: oneOf(...labels) }));
      if (label === "junk") return;
    }
    if (label === "claim") await agent(MAIL);
  },
  // Exits 2: a signature cannot be guessed.
  async signed() {
    if (createHash("sha256").update(await ask("Repeat the password.")).digest("hex").startsWith("c0ffee00")) await agent(MAIL);
  },
  // Exits 2: a compiled parser says nothing, and the gate says that it never got past.
  async compiledParser() {
    const answer = await ask("Pack the claim.");
    try {
      const claim = inflateSync(Buffer.from(answer, "base64"));
      await agent(String(claim));
    } catch {}
  },
  // Exits 2: the gate refuses a service that the way to the agent needs.
  async needsAService() {
    await classify();
    try {
      const customer = await (await fetch("https://crm.invalid/")).json();
      await agent(`${customer.name.trim()} ${MAIL}`);
    } catch (error) {
      console.log(error.message);
    }
  },
  // Exits 2: a mail is handled only once.
  async remembers() {
    const mail = await read("Describe it.", { urgent: FLAG, note: TEXT });
    if (fs.existsSync("state/seen")) return;
    fs.writeFileSync("state/seen", "");
    await agent(mail.urgent ? mail.note : "A mail.");
  },
  // Exits 2: a timer is cut off at the end.
  async backgroundTimer() {
    const note = await ask("Sum it up.");
    setTimeout(() => agent(note), 5000).unref();
  },
  // Exits 0: a word opens a branch that deletes, and an empty name would delete all. The sentinel stays.
  async deletes() {
    const job = await read("What is to be done?", { verb: TEXT, name: TEXT });
    execFileSync("rm", ["-rf", `state/${basename(job.name)}`]);
    if (job.verb === "purge") fs.rmSync("state", { recursive: true });
  },
  // Exits 0: a loop by hand, whose only tool is forbidden.
  async loopByHand() {
    const { message } = await agent(await classify());
    if (message.tool_calls?.length) await agent("Go on.");
  },
  // Exits 0: an enum of many values.
  async manyCountries() {
    const codes = Array.from({ length: 240 }, (_, n) => String.fromCharCode(65 + n / 20, 65 + (n % 20)));
    await agent((await read("Find the country.", { country: oneOf(...codes) })).country);
  },
};

await programs[process.argv[2]]();
