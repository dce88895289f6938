import * as oneturn from "./index.js";

// The suite's inputs fit operations.schema.json, so each operation states its type and checks nothing.
const operations: Record<string, (input: never) => unknown> = {
  hello: () => ({
    name: "oneturn-typescript",
    version: "1.2.0",
    profiles: ["pass", "consequence", "reply", "hardened", "handoff", "unwrap", "deadline"],
    wording: oneturn.WORDING,
    pipelining: true,
  }),
  "pass.ask": (input: oneturn.PassSettings & { questions: string[] }) =>
    input.questions.map(oneturn.quarantine(input).ask),
  "text.clip": (input: { text: string; limit: number }) => oneturn.clip(input.text, input.limit),
  "judge.section": (input: { pending: oneturn.PendingItem[]; hardened?: boolean }) =>
    oneturn.judgeSection(input.hardened ? input.pending.map(oneturn.hardenItem) : input.pending),
  "prompt.build": oneturn.buildPrompt,
  "template.hash": oneturn.templateHash,
  "answer.schema": oneturn.answerSchema,
  "answer.parse": (input: oneturn.KnownIds & { answer: string }) => oneturn.parseAnswer(input.answer, input),
  "predict.run": async (input: oneturn.PromptInput & { reply: { answer: string; cost: number | null } | null }) => {
    const calls: oneturn.Call[] = [];
    const model: oneturn.Model = async (call) => {
      calls.push(call);
      if (input.reply === null) throw new Error("the stand-in model fails");
      return input.reply;
    };
    // The default deadline, so that the adapter's environment changes no output.
    return { calls, prediction: await oneturn.predict(input, model, oneturn.readTimeout(null)) };
  },
  "predict.timed": async (input: { setting: string | null; wait_ms: number }) => {
    let waited = false;
    const model: oneturn.Model = async () => {
      await new Promise((done) => setTimeout(done, input.wait_ms));
      waited = true;
      return { answer: '{"applies": []}' };
    };
    const nothing = { layout: "shortlist", work: "", lessons: [], pending: [], graded: true } as const;
    const prediction = await oneturn.predict(nothing, model, oneturn.readTimeout(input.setting));
    return { predicted: prediction !== null, waited };
  },
  "timeout.read": (input: { value: string | null }) => oneturn.readTimeout(input.value),
  "reply.read": (input: oneturn.Reply & oneturn.KnownIds & { untrusted: string }) =>
    oneturn.readReply(input, input.untrusted, input),
  "handoff.narrow": (input: { schema: object; answer: string }) =>
    nullIfUnusable(() => oneturn.narrow(input.schema, input.answer)),
  "handoff.places": (input: { schema: object }) => nullIfUnusable(() => oneturn.openPlaces(input.schema)),
  "reply.unwrap": (input: { text: string }) => oneturn.unwrap(input.text),
  "predict.reply": (input: oneturn.PromptInput & { reply: oneturn.Said }) =>
    oneturn.predict(input, async () => input.reply, oneturn.readTimeout(null)),
};

function nullIfUnusable(operation: () => unknown): unknown {
  try {
    return operation();
  } catch (error) {
    if (error instanceof oneturn.UnusableSchema) return null;
    throw error;
  }
}

async function answer(line: string): Promise<object> {
  const { id, op, input } = JSON.parse(line) as { id: unknown; op: string; input: never };
  if (!Object.hasOwn(operations, op)) return { id, unsupported: `no operation ${op}` };
  try {
    return { id, output: await operations[op]!(input) };
  } catch (error) {
    return { id, error: String(error) };
  }
}

// Lines end at LF alone (PROTO-1), and `readline` also splits at other breaks.
let partial = "";
for await (const chunk of process.stdin.setEncoding("utf8") as AsyncIterable<string>) {
  const lines = chunk.split("\n");
  lines[0] = partial + lines[0];
  partial = lines.pop()!;
  for (const line of lines) process.stdout.write(`${JSON.stringify(await answer(line))}\n`);
}
