import { type Answer, type KnownIds, answerSchema, parseAnswer } from "./answer.js";
import type { JsonObject } from "./json.js";
import { type PromptInput, buildPrompt } from "./prompt.js";
import { type Reply, readReply, untrustedText } from "./reply.js";
import { unwrap } from "./unwrap.js";

export interface Prediction extends Answer {
  readonly cost: number;
}

export interface Call {
  readonly prompt: string;
  readonly schema: JsonObject;
}

/** JSON text and nothing else as `answer`, or a model's raw text and its stop. */
export type Said = ({ answer: string } | Reply) & { cost?: number | null };

/** Makes one call, which belongs in a quarantined pass. The signal aborts at the deadline. */
export type Model = (call: Call, signal: AbortSignal) => Promise<Said>;

// `setTimeout` fires at once when given more than this, which is about 25 days.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** TIMEOUT-1 and TIMEOUT-2 */
export const readTimeout = (setting: string | null | undefined): number =>
  setting && /^\+?[0-9]+$/.test(setting) && BigInt(setting) < 2n ** 64n ? Number(setting) : 45;

/** UNWRAP-5 */
function readRaw(reply: Reply, untrusted: string, ids: KnownIds): Answer | null {
  const text = unwrap(reply.text);
  return text === null ? null : readReply({ text, stop: reply.stop }, untrusted, ids);
}

/** PREDICT-1 to PREDICT-3. Null is no prediction: the model failed, was late or gave no answer. */
export async function predict(
  input: PromptInput,
  model: Model,
  seconds = readTimeout(process.env.BORG_PREDICT_TIMEOUT_S),
): Promise<Prediction | null> {
  const schema = answerSchema({ judging: input.pending.length > 0, graded: input.graded });
  const call = { prompt: buildPrompt(input), schema };
  const ids = { lessons: input.lessons.map(({ id }) => id), pending: input.pending.map(({ lesson }) => lesson.id) };
  const due = performance.now() + seconds * 1000;
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), Math.min(seconds * 1000, LONGEST_TIMER_MS));
  // Raced as well as signalled, since a model may ignore the signal.
  const late = new Promise<never>((_, reject) => deadline.signal.addEventListener("abort", reject));
  try {
    const reply = await Promise.race([late, model(call, deadline.signal)]);
    // A late reply can beat the timer: with a deadline of 0, or from a model that blocks the event loop.
    if (performance.now() >= due) return null;
    const answer = "answer" in reply ? parseAnswer(reply.answer, ids) : readRaw(reply, untrustedText(call.prompt, input), ids);
    return answer && { ...answer, cost: reply.cost ?? 0 };
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
  }
}
