export type Effort = "low" | "medium" | "high" | "xhigh" | "max";

export interface PassSettings {
  readonly model: string;
  readonly max_tokens: number;
  readonly system?: string | null;
  readonly effort?: Effort | null;
  readonly cache_prompt?: boolean;
}

/** PASS-1 to PASS-3 are in the type: no tool, second message or reasoning summary fits it. */
export interface PassRequest extends Required<PassSettings> {
  readonly messages: readonly [{ readonly role: "user"; readonly text: string }];
  readonly tools: readonly [];
  readonly thinking: false;
}

export interface Pass {
  readonly ask: (question: string) => PassRequest;
}

/** A closure has no subclass or setter, and requests are frozen for callers that have no types. */
export function quarantine(settings: PassSettings): Pass {
  // Picked by name, since a spread would carry along whatever else the object holds.
  const { model, max_tokens, system = null, effort = null, cache_prompt = false } = settings;
  if (!Number.isInteger(max_tokens) || max_tokens < 0 || max_tokens >= 2 ** 32) {
    throw new RangeError(`max_tokens must be an integer from 0 to 4294967295, not ${max_tokens}`);
  }
  const ask = (text: string): PassRequest =>
    Object.freeze({
      model,
      max_tokens,
      system,
      effort,
      cache_prompt,
      messages: Object.freeze([Object.freeze({ role: "user", text })] as const),
      tools: Object.freeze([] as const),
      thinking: false,
    });
  return Object.freeze({ ask });
}
