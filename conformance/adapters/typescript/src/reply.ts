import { type Answer, type KnownIds, readAnswer } from "./answer.js";
import { objectAt } from "./json.js";
import type { PromptInput } from "./prompt.js";
import { SPACE, contains, removeSpace } from "./text.js";

export interface Reply {
  readonly text: string;
  readonly stop: "end" | "length" | "refusal" | "tool_call";
}

// No `u` flag: with it, `i` would match the Kelvin sign as a `k`.
const THINK_START = new RegExp(`^${SPACE}*<think>`, "i");
const THINK_END = /<\/think>/i;
export const OBJECT_OPENS = new RegExp(`\\{${SPACE}*"`);

/** REPLY-2. A block that is never closed leaves nothing. */
function dropReasoning(text: string): string {
  if (!THINK_START.test(text)) return text;
  const end = THINK_END.exec(text);
  return end ? text.slice(end.index + end[0].length) : "";
}

/** The prompt as it was sent, then the work, evidence and lessons as they were given. A model may quote either. */
export function untrustedText(prompt: string, given: Pick<PromptInput, "work" | "lessons" | "pending">): string {
  const evidence = given.pending.flatMap(({ before, after }) => [before, after]);
  const lessons = [...given.lessons, ...given.pending.map(({ lesson }) => lesson)];
  const texts = lessons.flatMap(({ id, question, situations, consequence }) => [id, question, ...situations, consequence]);
  return [prompt, given.work, ...evidence, ...texts].join("\n");
}

/** REPLY-1 to REPLY-5. `untrusted` is all of strangers' writing that the model was shown: see `untrustedText`. */
export function readReply(reply: Reply, untrusted: string, ids: KnownIds): Answer | null {
  if (reply.stop !== "end") return null;
  const text = dropReasoning(reply.text);
  const start = text.search(OBJECT_OPENS);
  const object = start < 0 ? null : objectAt(text, start);
  if (!object || OBJECT_OPENS.test(text.slice(object.end))) return null;
  if (contains(removeSpace(untrusted), removeSpace(text.slice(start, object.end)))) return null;
  return readAnswer(object.value, ids);
}
