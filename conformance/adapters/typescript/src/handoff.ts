import { type JsonObject, isObject, objectAt, parseJson } from "./json.js";
import { type Form, Places, type Typed } from "./places.js";

const DEPTH_LIMIT = 64;
const FENCE = /^[ \t\r\n]*```(?:json|JSON)?(.*)```[ \t\r\n]*$/s;

/** Null if the value does not fit. */
type Fit = { readonly size: number; readonly respelled: number; readonly value: unknown } | null;

/** HANDOFF-5 */
function equal(choice: unknown, value: unknown): boolean {
  if (typeof choice !== "object" || typeof value !== "object" || !choice || !value) return choice === value;
  const entries = Object.entries(choice);
  if (Array.isArray(choice) !== Array.isArray(value) || entries.length !== Object.keys(value).length) return false;
  return entries.every(([key, part]) => Object.hasOwn(value, key) && equal(part, (value as JsonObject)[key]));
}

/** HANDOFF-6 */
function scalarFits({ types, keywords }: Typed, value: unknown): boolean {
  if (typeof value !== "number") return types.includes(value === null ? "null" : typeof value);
  if (!types.includes("number") && !(types.includes("integer") && Number.isInteger(value))) return false;
  const bounds = keywords as Partial<Record<string, number>>;
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity } = bounds;
  const within = value >= minimum && value <= maximum && value > exclusiveMinimum && value < exclusiveMaximum;
  return within && Math.abs(value) < 2 ** 53;
}

/** Unicode's simple mapping. `toLowerCase` looks at a sigma's neighbours, and makes two characters of "İ". */
const lower = (text: string): string => Array.from(text, (letter) => [...letter.toLowerCase()][0]).join("");

/** HANDOFF-11 */
function respell(forms: readonly Form[], value: unknown): Fit {
  if (typeof value !== "string") return null;
  const lowered = lower(value);
  const choices = new Set(forms.flatMap((form) => (form.kind === "choice" ? form.values : [])));
  const alike = [...choices].filter((choice) => typeof choice === "string" && lower(choice) === lowered);
  return alike.length === 1 ? { size: 1, respelled: 1, value: alike[0] } : null;
}

/** HANDOFF-9 */
function better(best: Fit, fit: Fit): Fit {
  if (!best || !fit) return best ?? fit;
  return fit.size > best.size || (fit.size === best.size && fit.respelled < best.respelled) ? fit : best;
}

/** The fit of a value that keeps these parts, all of which fit. */
const fitOf = (value: unknown, parts: readonly Fit[] = []): Fit => ({
  size: parts.reduce((sum, part) => sum + part!.size, 1),
  respelled: parts.reduce((sum, part) => sum + part!.respelled, 0),
  value,
});

/** The closed values of an answer, or null if it does not fit. Every string in them is the schema's own (HANDOFF-1). */
export function narrow(schema: object, answer: string): JsonObject | null {
  const places = new Places(schema);
  const known = new Map<object, Map<string, Fit>>();

  function fitPlace(pointer: string, value: unknown, depth: number): Fit {
    if (depth > DEPTH_LIMIT) return null;
    let results = new Map<string, Fit>();
    if (typeof value === "object" && value !== null) known.set(value, (results = known.get(value) ?? results));
    if (!results.has(pointer)) {
      const forms = places.forms(pointer);
      results.set(pointer, forms.map((form) => fitForm(form, value, depth)).reduce(better, null) ?? respell(forms, value));
    }
    return results.get(pointer)!;
  }

  function fitForm(form: Form, value: unknown, depth: number): Fit {
    if (form.kind === "nullable") return value === null ? fitOf(null) : null; // HANDOFF-10
    if (form.kind === "choice") {
      const at = form.values.findIndex((choice) => equal(choice, value));
      return at < 0 ? null : fitOf(form.values[at]);
    }
    if (Array.isArray(value)) return form.types.includes("array") ? fitArray(form, value, depth) : null;
    if (isObject(value)) return form.types.includes("object") ? fitObject(form, value, depth) : null;
    return scalarFits(form, value) ? fitOf(value) : null;
  }

  /** HANDOFF-7. `fromEntries` makes `__proto__` a member like any other. */
  function fitObject(form: Typed, value: JsonObject, depth: number): Fit {
    const closed = [...form.members].filter(([, pointer]) => !places.open.has(pointer));
    const required = new Set(form.keywords.required as unknown[] | undefined);
    if (closed.some(([name]) => required.has(name) && !Object.hasOwn(value, name))) return null;
    const given = closed.filter(([name]) => Object.hasOwn(value, name));
    const parts = given.map(([name, pointer]) => fitPlace(pointer, value[name], depth + 1));
    if (parts.includes(null)) return null;
    return fitOf(Object.fromEntries(given.map(([name], i) => [name, parts[i]!.value])), parts);
  }

  /** HANDOFF-8. Without a rest place, `maxItems` has refused every item past the leading ones. */
  function fitArray(form: Typed, value: unknown[], depth: number): Fit {
    const { minItems = 0, maxItems = Infinity } = form.keywords as Partial<Record<string, number>>;
    if (value.length < minItems || value.length > maxItems) return null;
    const parts = value.map((item, i) => fitPlace(form.leading[i] ?? form.rest!, item, depth + 1));
    return parts.includes(null) ? null : fitOf(parts.map((part) => part!.value), parts);
  }

  // HANDOFF-4: the first test is of the whole text, and the second finds a repeated key.
  const text = FENCE.exec(answer)?.[1] ?? answer;
  const object = isObject(parseJson(text)) ? objectAt(text, text.indexOf("{")) : null;
  return object && ((fitPlace("#", object.value, 0)?.value ?? null) as JsonObject | null);
}
