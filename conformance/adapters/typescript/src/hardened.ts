import type { BlindItem, Lesson, PendingItem } from "./lessons.js";
import { SPACE, last } from "./text.js";

const BREAK = String.raw`[\n-\r\x1c-\x1e\x85\u2028\u2029]`;
const LINE_BREAK = new RegExp(String.raw`\r\n|${BREAK}`, "g");
const UNSAFE_IN_ID = new RegExp(String.raw`${BREAK}|[\]("\\]`, "g");
// No `u` flag: with it, `i` would match the long s and the Kelvin sign as ASCII letters.
const LABEL = new RegExp(`(?<![a-z])(?:declared|lesson)(?=${SPACE}*:)`, "gi");

const quote = (text: string): string => text.replace(LINE_BREAK, "$&| ");

/** HARD-1 */
export function hardenWork(work: string): string {
  const quoted = `| ${quote(work)}`;
  return last(quoted, 24_000) === quoted ? quoted : `| …${last(quoted, 23_997)}`;
}

/** HARD-3 */
const inline = (text: string): string => text.replace(LINE_BREAK, " ").replace(LABEL, 'quoted "$&"');

/** HARD-4 */
const escapeId = (id: string): string =>
  id.replace(UNSAFE_IN_ID, (unsafe) => `\\u${unsafe.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const hardenLesson = (lesson: Lesson): Lesson => ({
  id: escapeId(lesson.id),
  question: inline(lesson.question),
  situations: lesson.situations.map(inline),
  consequence: inline(lesson.consequence),
});

/** HARD-2 and HARD-5 */
export const hardenItem = (item: PendingItem): BlindItem => ({
  lesson: hardenLesson(item.lesson),
  before: quote(item.before),
  after: quote(item.after),
  declared: item.stripped || item.channel === "placebo" ? null : item.declared,
});
