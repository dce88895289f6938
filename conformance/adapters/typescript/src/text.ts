/** A pattern for one white space character. `\s` and `trim` add U+FEFF and miss U+0085. */
export const SPACE = String.raw`[\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]`;

const SPACES = new RegExp(`${SPACE}+`, "g");

export const fold = (text: string): string => text.replace(SPACES, " ").replace(/^ | $/g, "");

export const removeSpace = (text: string): string => text.replace(SPACES, "");

// A character takes at most two UTF-16 units, so `first` and `last` never split up more than twice the count.
const first = (text: string, count: number): string => [...text.slice(0, 2 * count)].slice(0, count).join("");

/** The last `count` characters, for a count of 1 or more. */
export const last = (text: string, count: number): string => [...text.slice(-2 * count)].slice(-count).join("");

/** TEXT-1 */
export function clip(text: string, limit: number): string {
  const kept = first(text, limit);
  return kept === text ? text : `${kept}…`;
}

/** Knuth-Morris-Pratt, since `includes` takes quadratic time on texts that an attacker can choose. */
export function contains(text: string, part: string): boolean {
  const border = new Uint32Array(part.length);
  const advance = (matched: number, unit: number): number => {
    while (matched > 0 && part.charCodeAt(matched) !== unit) matched = border[matched - 1]!;
    return part.charCodeAt(matched) === unit ? matched + 1 : 0;
  };
  for (let i = 1; i < part.length; i++) border[i] = advance(border[i - 1]!, part.charCodeAt(i));
  let matched = 0;
  for (let i = 0; i < text.length && matched < part.length; i++) matched = advance(matched, text.charCodeAt(i));
  return matched === part.length;
}
