import { objectAt } from "./json.js";
import { OBJECT_OPENS } from "./reply.js";
import { SPACE } from "./text.js";

const TOKEN = String.raw`<\|(?:start|channel|constrain|message|end|return|call)\|>`;
const FINAL_HEADER = new RegExp(
  String.raw`(?:^|<\|end\|>|<\|start\|>assistant)${SPACE}*<\|channel\|>final(?: json| ?<\|constrain\|>[A-Za-z]+)?<\|message\|>`,
);
const LAST_TOKEN = new RegExp(String.raw`<\|(?:return|end)\|>${SPACE}*$`);

/** The objects of a text, and the pieces of text around them. One broken object means that there are none. */
function objectsOf(text: string): { objects: string[]; around: string[] } {
  const opens = new RegExp(OBJECT_OPENS, "g");
  const objects: string[] = [];
  const around: string[] = [];
  let at = 0;
  for (let found; (found = opens.exec(text)); opens.lastIndex = at) {
    const object = objectAt(text, found.index);
    if (!object) return { objects: [], around: [text] };
    around.push(text.slice(at, found.index));
    objects.push(text.slice(found.index, (at = object.end)));
  }
  return { objects, around: [...around, text.slice(at)] };
}

/** Without the white space outside strings. Escapes are matched one by one, so a long string needs no stack. */
function compact(object: string): string {
  let inString = false;
  return object.replace(/\\.|"|[ \t\r\n]+/g, (piece) => {
    if (piece === '"') inString = !inString;
    return inString || piece === '"' ? piece : "";
  });
}

/** UNWRAP-1 to UNWRAP-4: the model's final text, or null if what is left might be a draft. */
export function unwrap(raw: string): string | null {
  // No `u` flag: with it, `i` would match the Kelvin sign as a `k`.
  const opening = new RegExp(`${SPACE}*<(think|thinking|thought|reasoning)>`, "iy");
  const dropped = new Set<string>();
  let at = 0;
  for (let block; (block = opening.exec(raw)); opening.lastIndex = at) {
    const closing = new RegExp(`</${block[1]}>`, "gi");
    closing.lastIndex = opening.lastIndex;
    if (!closing.test(raw)) return null;
    at = closing.lastIndex;
    dropped.add(block[1]!.toLowerCase());
  }
  const text = raw.slice(at);
  const { objects, around } = objectsOf(text);
  const closings = [...dropped].map((name) => new RegExp(`</${name}>`, "i"));
  if (around.some((piece) => closings.some((closing) => closing.test(piece)))) return null;

  if (new RegExp(`^${SPACE}*${TOKEN}`).test(text)) {
    const header = FINAL_HEADER.exec(text);
    if (!header) return null;
    const body = text.slice(header.index + header[0].length).replace(LAST_TOKEN, "");
    return new RegExp(TOKEN).test(body) ? null : unwrap(body);
  }
  return objects.length > 1 && new Set(objects.map(compact)).size === 1 ? objects[0]! : text;
}
