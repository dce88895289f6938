import type { BlindItem } from "./lessons.js";
import { clip } from "./text.js";
import { WORDING } from "./wording.js";

/** The version of the section's format, to log with each verdict. */
export const JUDGE_VERSION = 2;

/** JUDGE-3 to JUDGE-6 */
export function judgeSection(items: readonly BlindItem[]): string {
  if (items.length === 0) return "";
  const lines = items.map(({ lesson, before, after, declared }, index) => {
    const previous = items[index - 1];
    const shared = previous?.before === before && previous.after === after;
    const evidence = shared ? "" : `\n### Work\nbefore: ${clip(before, 1200)}\nafter: ${clip(after, 3600)}\n`;
    const declaration = declared === null ? "" : ` (declared: ${declared ? "applies" : "skip"})`;
    return `${evidence}[${lesson.id}] lesson: ${lesson.question} -> consequence: ${lesson.consequence}${declaration}\n`;
  });
  return `\n${WORDING.judge}\n${lines.join("")}`;
}
