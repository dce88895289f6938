export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The value of strict JSON text, or undefined. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The strict object with no repeated key that starts at the brace at `start`, and the index after it. */
export function objectAt(text: string, start: number): { value: unknown; end: number } | null {
  let depth = 0;
  let colons = 0;
  let inString = false;
  for (let i = start; i < text.length; i++) {
    const unit = text[i];
    if (unit === '"') inString = !inString;
    else if (inString) i += unit === "\\" ? 1 : 0;
    else if (unit === ":") colons++;
    else if (unit === "{") depth++;
    else if (unit === "}" && --depth === 0) {
      const value = parseJson(text.slice(start, i + 1));
      // Each written member has one colon, so a repeated key leaves fewer keys than colons.
      return value !== undefined && countKeys(value) === colons ? { value, end: i + 1 } : null;
    }
  }
  return null;
}

// Iterative, so that deep nesting cannot overflow the stack.
function countKeys(root: unknown): number {
  let keys = 0;
  const values = [root];
  for (const value of values) {
    if (typeof value !== "object" || value === null) continue;
    const children = Object.values(value);
    if (!Array.isArray(value)) keys += children.length;
    for (const child of children) values.push(child);
  }
  return keys;
}
