import { objectAt } from "./json.js";
import { OBJECT_OPENS } from "./reply.js";
import { SPACE } from "./text.js";

const TAGS = new Map([
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<thought>", "</thought>"],
  ["<reasoning>", "</reasoning>"],
  ["<seed:think>", "</seed:think>"],
  ["[think]", "[/think]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
  ["<|start_thinking|>", "<|end_thinking|>"],
]);
const anyOf = (tags: string[]): string => tags.map((tag) => tag.replace(/[[\]|]/g, "\\$&")).join("|");
const OPENING_TAG = anyOf([...TAGS.keys()]);
const CLOSING_TAG = anyOf([...TAGS.values(), "assistantfinal"]);
const TOKEN = String.raw`<\|(?:start|channel|constrain|message|end|return|call)\|>`;
const FINAL_HEADER = new RegExp(
  String.raw`(?:^|<\|end\|>|<\|start\|>assistant)${SPACE}*<\|channel\|>final(?: json| ?<\|constrain\|>[A-Za-z]+)?<\|message\|>`,
);
const LAST_TOKEN = new RegExp(String.raw`<\|(?:return|end)\|>${SPACE}*$`);

/** Keeps every offset. `toLowerCase` does not, and it turns the Kelvin sign into a `k`. */
const lowerAscii = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

/** The objects of a text, and the text with those blotted out. One broken object means that there are none. */
function objectsOf(text: string): { objects: string[]; prose: string } {
  const opens = new RegExp(OBJECT_OPENS, "g");
  const objects: string[] = [];
  let prose = "";
  let at = 0;
  for (let found; (found = opens.exec(text)); opens.lastIndex = at) {
    const object = objectAt(text, found.index);
    if (!object) return { objects: [], prose: text };
    prose += text.slice(at, found.index) + "#".repeat(object.end - found.index);
    objects.push(text.slice(found.index, (at = object.end)));
  }
  return { objects, prose: prose + text.slice(at) };
}

/** Without the white space outside strings. Escapes are matched one by one, so a long string needs no stack. */
function compact(object: string): string {
  let inString = false;
  return object.replace(/\\.|"|[ \t\r\n]+/g, (piece) => {
    if (piece === '"') inString = !inString;
    return inString || piece === '"' ? piece : "";
  });
}

/** The model's final text, or null if what is left might be a draft. */
export const unwrap = (raw: string): string | null => finalText(raw, false);

/** `ended` says that reasoning was dropped before this text. */
function finalText(raw: string, ended: boolean): string | null {
  const lowered = lowerAscii(raw);
  const opening = new RegExp(`${SPACE}*(${OPENING_TAG})`, "y");
  let at = 0;
  for (let block; (block = opening.exec(lowered)); opening.lastIndex = at) {
    const tag = TAGS.get(block[1]!)!;
    const found = lowered.indexOf(tag, at);
    if (found < 0) return null; // UNWRAP-1
    at = found + tag.length;
  }
  const text = raw.slice(at);
  const { objects, prose } = objectsOf(text);
  const harmony = new RegExp(`^${SPACE}*${TOKEN}`).test(text);
  const lateHeader = !harmony && FINAL_HEADER.test(prose);
  const closing = new RegExp(CLOSING_TAG).exec(lowerAscii(prose));
  if ((ended || at > 0) && (closing || lateHeader)) return null; // UNWRAP-2

  if (harmony || lateHeader) {
    const header = FINAL_HEADER.exec(text);
    if (!header) return null; // UNWRAP-3
    const body = text.slice(header.index + header[0].length).replace(LAST_TOKEN, "");
    return new RegExp(TOKEN).test(body) ? null : finalText(body, true);
  }
  if (closing) return finalText(text.slice(closing.index + closing[0].length), true); // UNWRAP-6
  const first = text.search(OBJECT_OPENS);
  if (first >= 0 && new RegExp(OPENING_TAG).test(lowered.slice(at, at + first))) return null; // UNWRAP-7
  return objects.length > 1 && new Set(objects.map(compact)).size === 1 ? objects[0]! : text; // UNWRAP-4
}
