import { type JsonObject, isObject } from "./json.js";

export interface Typed {
  readonly kind: "typed";
  readonly keywords: JsonObject;
  readonly types: readonly unknown[];
  readonly members: ReadonlyMap<string, string>;
  readonly leading: readonly string[];
  readonly rest: string | null;
}

export type Form = Typed | { readonly kind: "choice"; readonly values: readonly unknown[] } | { readonly kind: "nullable" };

/** Places name each other by pointer. */
type Place = Form | { readonly kind: "union"; readonly branches: readonly string[] } | { readonly kind: "unknown" };

/** HANDOFF-2 */
export class UnusableSchema extends Error {}

const UNKNOWN = { kind: "unknown" } as const;
const TYPES = ["null", "boolean", "integer", "number", "object", "array"];
const UNIONS = ["$ref", "anyOf", "oneOf", "allOf"];
const ARRAYS = ["anyOf", "oneOf", "allOf", "enum", "required", "prefixItems"];
const NUMBERS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems"];
const NOT_BESIDE_A_UNION = [...ARRAYS, ...NUMBERS, "properties", "$ref", "const", "items"];

const step = (pointer: string, key: string): string => `${pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;

function readPlace(pointer: string, node: unknown): Place {
  if (node === false) return { kind: "union", branches: [] };
  if (!isObject(node)) return UNKNOWN;
  const has = (keyword: string) => Object.hasOwn(node, keyword);
  const elements = (keyword: string) => ((node[keyword] ?? []) as unknown[]).map((_, i) => `${pointer}/${keyword}/${i}`);
  if (ARRAYS.some((keyword) => has(keyword) && !Array.isArray(node[keyword]))) return UNKNOWN;
  if (NUMBERS.some((keyword) => has(keyword) && typeof node[keyword] !== "number")) return UNKNOWN;
  if (has("properties") && !isObject(node.properties)) return UNKNOWN;

  const union = UNIONS.find(has);
  if (union) {
    if (NOT_BESIDE_A_UNION.filter(has).length > 1) return UNKNOWN;
    const branches = union === "$ref" ? [typeof node.$ref === "string" ? node.$ref : ""] : elements(union);
    return union === "allOf" && branches.length !== 1 ? UNKNOWN : { kind: "union", branches };
  }
  if (has("const")) return { kind: "choice", values: [node.const] };
  if (has("enum")) return { kind: "choice", values: node.enum as unknown[] };

  const written: unknown[] = Array.isArray(node.type) ? node.type : [node.type];
  const types = written.map((type) => TYPES.find((name) => type === name || type === name.toUpperCase()));
  if (types.includes(undefined) || (types.includes("object") && !has("properties"))) return UNKNOWN;
  const names = types.includes("object") ? Object.keys(node.properties as JsonObject) : [];
  const members = new Map(names.map((name) => [name, step(`${pointer}/properties`, name)]));
  if (!types.includes("array")) return { kind: "typed", keywords: node, types, members, leading: [], rest: null };
  const older = Array.isArray(node.items);
  const leading = elements(older ? "items" : "prefixItems");
  const full = has("maxItems") && (node.maxItems as number) <= leading.length;
  const rest = full ? null : step(pointer, older ? "additionalItems" : "items");
  return { kind: "typed", keywords: node, types, members, leading, rest };
}

/** The places that a schema reaches, and which of them are open. */
export class Places {
  readonly members = new Set<string>();
  readonly open = new Set<string>();
  readonly #nullable = new Set<string>();
  readonly #places = new Map<string, Place>();

  constructor(schema: object) {
    // A Map or a Set that grows is iterated to its new end, so these loops are work lists.
    const nodes = new Map<string, unknown>([["#", JSON.parse(JSON.stringify(schema))]]);
    for (const [pointer, node] of nodes) {
      if (typeof node !== "object" || node === null) continue;
      for (const [key, child] of Object.entries(node)) nodes.set(step(pointer, key), child);
    }
    const reached = new Set(["#"]);
    const holders = new Map<string, string[]>();
    for (const pointer of reached) {
      const node = nodes.get(pointer);
      const place = readPlace(pointer, node);
      if (isObject(node) && node.nullable === true) this.#nullable.add(pointer);
      this.#places.set(pointer, place);
      if (place.kind === "unknown") this.open.add(pointer);
      const held = place.kind === "union" ? place.branches : place.kind === "typed" ? [...place.leading, place.rest] : [];
      for (const inner of held) {
        if (inner === null) continue;
        reached.add(inner);
        if (!holders.has(inner)) holders.set(inner, []);
        holders.get(inner)!.push(pointer);
      }
      for (const member of place.kind === "typed" ? place.members.values() : []) {
        reached.add(member);
        this.members.add(member);
      }
    }
    for (const pointer of this.open) holders.get(pointer)?.forEach((holder) => this.open.add(holder));

    const types = this.forms("#").flatMap((form) => (form.kind === "typed" ? form.types : form.kind === "choice" ? ["choice"] : []));
    if (this.open.has("#") || types.length === 0 || types.some((type) => type !== "object")) {
      throw new UnusableSchema("the schema must describe an object, with a `type` and `properties`");
    }
  }

  forms(pointer: string): Form[] {
    const forms: Form[] = [];
    const visited = new Set<string>();
    const stack = [pointer];
    for (let next; (next = stack.pop()) !== undefined; visited.add(next)) {
      const place = visited.has(next) ? UNKNOWN : this.#places.get(next)!;
      if (this.#nullable.has(next)) forms.push({ kind: "nullable" });
      if (place.kind === "union") place.branches.toReversed().forEach((branch) => stack.push(branch));
      else if (place.kind !== "unknown") forms.push(place);
    }
    return forms;
  }
}

/** HANDOFF-3. UTF-8 sorts as code points do, and JavaScript's own order of strings does not. */
export function openPlaces(schema: object): string[] {
  const { members, open } = new Places(schema);
  return [...members].filter((member) => open.has(member)).sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
}
