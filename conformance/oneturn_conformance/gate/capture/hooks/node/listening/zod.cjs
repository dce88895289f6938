// The JSON Schema of what a zod schema takes in. Zod 3 cannot say it, and zod 4 only through a module that we lack.
"use strict";
const { spellPattern } = require("./operations.cjs");

const DEEPEST = 8;
const FORMATS = { email: "email", url: "uri", uuid: "uuid", guid: "uuid", datetime: "date-time", date: "date", time: "time" };
const LIMITS = { string: ["minLength", "maxLength"], array: ["minItems", "maxItems"], number: ["minimum", "maximum"] };

const readDefinition = (schema) => schema._zod?.def ?? schema._def;
const nameType = (definition) => definition.typeName?.slice(3).toLowerCase() ?? definition.type;
const escape = (text) => [...text].map((each) => ("\\^$.*+?()[]{}|".includes(each) ? `\\${each}` : each)).join("");

// Zod 3 calls a check's name `kind`. Zod 4 calls it `check`, or `format`, and lets a schema be its own check.
function convertCheck(check, type) {
  const [least, most] = LIMITS[type];
  const name = check.format ?? check.kind ?? check.check;
  const limit = check.value ?? check.minimum ?? check.maximum ?? check.length;
  if (/^(min|greater_than)/.test(name)) return { [check.inclusive === false ? "exclusiveMinimum" : least]: limit };
  if (/^(max|less_than)/.test(name)) return { [check.inclusive === false ? "exclusiveMaximum" : most]: limit };
  if (/^length/.test(name)) return { [least]: limit, [most]: limit };
  if (/^(safe|u)?int/.test(name)) return { type: "integer" };
  if (/^multiple/.test(name)) return { multipleOf: limit };
  if (Object.hasOwn(FORMATS, name)) return { format: FORMATS[name] };
  if (check.regex ?? check.pattern) return { pattern: spellPattern(check.regex ?? check.pattern) };
  if (name === "startsWith") return { pattern: `^${escape(check.value)}` };
  if (name === "endsWith") return { pattern: `${escape(check.value)}$` };
  return name === "includes" ? { pattern: escape(check.value) } : {};
}

function convertChecks(definition, type) {
  const checks = [definition, ...(definition.checks ?? []).map((each) => each._zod?.def ?? each)];
  for (const [kind, member] of [["min", "minLength"], ["max", "maxLength"], ["length", "exactLength"]]) {
    if (definition[member]) checks.push({ kind, value: definition[member].value });
  }
  return Object.assign({ type }, ...checks.map((check) => convertCheck(check, type)));
}

function toJsonSchema(schema, depth = 0) {
  const definition = readDefinition(schema);
  const convert = (inner) => toJsonSchema(inner, depth + 1);
  const type = depth > DEEPEST ? "any" : nameType(definition);
  switch (type) {
    case "object": {
      const members = Object.entries(typeof definition.shape === "function" ? definition.shape() : definition.shape);
      const required = members.filter(([, each]) => !/^(optional|default)$/.test(nameType(readDefinition(each))));
      const properties = Object.fromEntries(members.map(([key, each]) => [key, convert(each)]));
      return { type, properties, required: required.map(([key]) => key) };
    }
    case "string":
    case "number":
      return convertChecks(definition, type);
    case "boolean":
    case "null":
      return { type };
    case "date":
      return { type: "string", format: "date-time" };
    case "array":
      return { ...convertChecks(definition, type), items: convert(definition.element ?? definition.type) };
    case "tuple":
      return { type: "array", prefixItems: definition.items.map(convert), minItems: definition.items.length };
    case "record":
      return { type: "object", additionalProperties: convert(definition.valueType) };
    case "enum":
    case "nativeenum":
    case "literal":
      return { enum: Object.values(definition.entries ?? definition.values ?? [definition.value]) };
    case "union":
    case "discriminatedunion":
      return { anyOf: definition.options.map(convert) };
    case "intersection":
      return { allOf: [definition.left, definition.right].map(convert) };
    case "nullable":
      return { anyOf: [convert(definition.innerType), { type: "null" }] };
    default: {
      const inner = definition.innerType ?? definition.schema ?? definition.in ?? (type === "branded" && definition.type);
      return inner ? convert(inner) : {};
    }
  }
}

module.exports = { toJsonSchema };
