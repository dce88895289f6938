import { type JsonObject, isObject, parseJson } from "./json.js";
import { SPACE } from "./text.js";

const GRADES = [1, 2, 3] as const;
const VERDICTS = ["changed", "unchanged", "unclear"] as const;
const GRADE_TEXT = new RegExp(`^${SPACE}*\\+?0*([123])${SPACE}*$`);

export interface Applied {
  readonly id: string;
  readonly grade: (typeof GRADES)[number];
}

export interface Judged {
  readonly id: string;
  readonly verdict: (typeof VERDICTS)[number];
  readonly avoids_consequence: boolean;
  readonly label: "asked_then_changed" | "asked_ignored" | null;
}

export interface Answer {
  readonly applies: readonly Applied[];
  readonly resolved: readonly Judged[];
}

/** The ids that the model was shown. */
export interface KnownIds {
  readonly lessons: readonly string[];
  readonly pending: readonly string[];
}

/** ANSWER-1 */
export function answerSchema({ judging, graded }: { judging: boolean; graded: boolean }): JsonObject {
  const array = (items: JsonObject) => ({ type: "array", items });
  const closed = (properties: JsonObject) => ({
    type: "object",
    additionalProperties: false,
    required: Object.keys(properties),
    properties,
  });
  const text = { type: "string" };
  const grade = { type: "integer", enum: [...GRADES] };
  const verdict = { type: "string", enum: [...VERDICTS] };
  const resolved = array(closed({ id: text, verdict, avoids_consequence: { type: "boolean" } }));
  const applies = array(closed({ id: text, why: text, ...(graded && { grade }) }));
  return closed({ moves: array(text), applies, ...(judging && { resolved }) });
}

/** GRADE-1, GRADE-2 and GRADE-4. `JSON.parse` hides the spelling that GRADE-3 needs, so `3.0` counts as 3. */
function applied(id: string, entry: JsonObject): Applied | null {
  const given = entry.grade ?? 2;
  const value = typeof given === "string" ? Number(GRADE_TEXT.exec(given)?.[1]) : given;
  const grade = GRADES.find((known) => known === value);
  return grade ? { id, grade } : null;
}

/** VERDICT-1 to VERDICT-3 */
function judged(id: string, entry: JsonObject): Judged | null {
  const verdict = VERDICTS.find((known) => known === entry.verdict);
  if (!verdict) return null;
  const avoids = entry.avoids_consequence === true;
  const labels = { changed: avoids ? "asked_then_changed" : null, unchanged: "asked_ignored", unclear: null } as const;
  return { id, verdict, avoids_consequence: avoids, label: labels[verdict] };
}

/** ANSWER-3 and VERDICT-1: an id is used up only by an entry that `read` accepts. */
function firstPerId<T>(list: unknown, ids: readonly string[], read: (id: string, entry: JsonObject) => T | null): T[] {
  const open = new Set(ids);
  const found: T[] = [];
  for (const entry of Array.isArray(list) ? list : []) {
    if (!isObject(entry) || typeof entry.id !== "string" || !open.has(entry.id)) continue;
    const result = read(entry.id, entry);
    if (result === null) continue;
    open.delete(entry.id);
    found.push(result);
  }
  return found;
}

/** Reads a value that is already parsed. Null is no prediction. */
export function readAnswer(value: unknown, ids: KnownIds): Answer | null {
  if (!isObject(value) || !Array.isArray(value.applies)) return null;
  return {
    applies: firstPerId(value.applies, ids.lessons, applied),
    resolved: firstPerId(value.resolved, ids.pending, judged),
  };
}

/** ANSWER-2 */
export const parseAnswer = (text: string, ids: KnownIds): Answer | null => readAnswer(parseJson(text), ids);
