import { hardenItem, hardenLesson, hardenWork } from "./hardened.js";
import { judgeSection } from "./judge.js";
import type { Lesson, PendingItem } from "./lessons.js";
import { clip, fold, last } from "./text.js";
import { type Template, instructions } from "./wording.js";

export interface PromptInput extends Template {
  readonly work: string;
  readonly lessons: readonly Lesson[];
  readonly pending: readonly PendingItem[];
}

/** PROMPT-2 */
const shortlistLine = ({ id, situations, consequence }: Lesson): string =>
  `[${id}] situations: ${situations.join("; ")} -> consequence: ${consequence}`;

/** PROMPT-4 */
function wholeLine({ id, question, consequence }: Lesson): string {
  const outcome = clip(fold(consequence), 160);
  return `[${id}] ${clip(fold(question), 240)}${outcome && ` -> ${outcome}`}`;
}

/** PROMPT-2, PROMPT-3 and PROMPT-5 */
export function buildPrompt(input: PromptInput): string {
  const tail = last(input.hardened ? hardenWork(input.work) : input.work, 24_000);
  const lessons = input.hardened ? input.lessons.map(hardenLesson) : input.lessons;
  const judge = judgeSection(input.hardened ? input.pending.map(hardenItem) : input.pending);
  const body =
    input.layout === "shortlist"
      ? `## Current work\n${tail}\n\n## Lessons\n${lessons.map(shortlistLine).join("\n")}`
      : `## Lessons\n${lessons.map(wholeLine).join("\n")}\n\n## Current work\n${tail}`;
  return `${instructions(input)}\n\n${body}\n${judge}`;
}
