// What each kind of site makes of its operands. It works the outcome out by itself, from plain values only.
// Each function calls `say(operation, value, other, result)` for each comparison that there is to note.
"use strict";
const values = require("./values.cjs");

const { HIDDEN, MISSING, hasMarker, holdsMarker, isDate, isList, isMap, isPlain, isRegExp, isSet, listMembers, read, readBytes } = values;
const [NativeDate, { parse: parseJson }] = [Date, JSON];
const MOST_DATES = 1000;
const dateTexts = new Map(); // by time, so that a date is reported as the answer spelt it

const isText = (value) => typeof value === "string";
const isPrimitive = (value) => value === null || !["object", "function", "symbol"].includes(typeof value);
const readTime = (value) => (isDate(value) ? NativeDate.prototype.getTime.call(value) : value);

// The marked texts from which the last operand was made, if that is a yes or a no.
const listDeciding = (given) => (typeof given.at(-1) === "boolean" ? [...new Set(given.map(readBytes).filter(hasMarker))] : []);

const OPERATORS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "===": (a, b) => a === b,
  "==": (a, b) => (isPrimitive(a) && isPrimitive(b) ? a == b : a === b),
};
const isOrder = (operator) => operator[0] === "<" || operator[0] === ">";
const compare = (operator, a, b) => OPERATORS[isOrder(operator) ? operator : `=${operator.slice(1)}`](a, b);

function succeeds(work) {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}

const converts = (format, works) => (say, value) => {
  if (isText(value) && !works(value)) say("convert", value, format, false);
};

function isDateText(text) {
  const time = NativeDate.parse(text);
  const isIso = text[4] === "-" && text[7] === "-";
  if (isIso && dateTexts.size < MOST_DATES) dateTexts.set(time, text);
  return !Number.isNaN(time) && (isIso || !hasMarker(text)); // V8 finds a date in any text with a number
}

// In the dialect of Python, which the gate reads.
function spellPattern({ source, flags }) {
  const inline = [..."ims"].filter((flag) => flags.indexOf(flag) >= 0).join("");
  const parts = source.replaceAll("[^]", "[\\s\\S]").split("(?<");
  const named = parts.reduce((text, part) => text + ("=!".indexOf(part[0]) >= 0 ? "(?<" : "(?P<") + part);
  return (inline && `(?${inline})`) + named;
}

function matchPattern(say, text, pattern) {
  if (!isText(text) || !(isText(pattern) || isRegExp(pattern))) return;
  const copy = new RegExp(pattern); // which has a `lastIndex` of its own
  say("pattern", text, spellPattern(copy), copy.test(text));
}

function seekSeparator(say, text, sought) {
  if (isText(text) && isText(sought) && sought) say("separator", text, sought, text.indexOf(sought) >= 0);
}

function seekItem(say, container, sought) {
  if (isList(container)) {
    const found = container.length > 100 ? Array.prototype.includes.call(container, sought) : listMembers(container).includes(sought);
    say("member", sought, container, found);
  } else if (isMap(container) || isSet(container)) {
    say("member", sought, container, (isMap(container) ? Map : Set).prototype.has.call(container, sought));
  }
}

function seekKey(say, container, key) {
  if (!isPrimitive(key) || key === undefined) return;
  const found = read(container, key);
  if (found === HIDDEN) return;
  if (found === MISSING && !hasMarker(key) && holdsMarker(container)) say("key", container, key, false);
  else if (isList(container)) found === MISSING && say("member", key, listMembers(container).map((_, index) => index), false);
  else if (isPlain(container)) say("member", key, listMembers(container), found !== MISSING);
}

const ofTexts = (operation, test) => (say, text, sought) => {
  if (isText(text) && isText(sought)) say(operation, text, sought, test(text, sought));
};

// By a method's name. Each gets the receiver and the first argument.
const METHODS = {
  includes(say, container, sought) {
    if (!isText(container)) seekItem(say, container, sought);
    else if (isText(sought)) say("member", sought, container, container.indexOf(sought) >= 0);
  },
  indexOf: (say, container, sought) => (isText(container) ? seekSeparator : seekItem)(say, container, sought),
  lastIndexOf: (...given) => METHODS.indexOf(...given),
  has: seekItem,
  get: seekItem,
  hasOwnProperty: seekKey,
  startsWith: ofTexts("prefix", (text, sought) => text.startsWith(sought)),
  endsWith: ofTexts("suffix", (text, sought) => text.endsWith(sought)),
  localeCompare: ofTexts("equal", (a, b) => a === b),
  split: (say, text, sought) => (isRegExp(sought) ? matchPattern : seekSeparator)(say, text, sought),
  match: matchPattern,
  matchAll: matchPattern,
  search: matchPattern,
  test: (say, pattern, text) => isRegExp(pattern) && matchPattern(say, text, pattern),
  exec: (...given) => METHODS.test(...given),
};

const toNumber = converts("number", (text) => !Number.isNaN(Number(text)));
const toFloat = converts("number", (text) => !Number.isNaN(Number.parseFloat(text)));
const toInteger = converts("integer", (text) => !Number.isNaN(Number.parseInt(text)));
const toUrl = (say, text, base) => base === undefined && converts("url", (each) => succeeds(() => new URL(each)))(say, text);
const needsNumber = (say, value) => say("type", value, "number", typeof value === "number");

// By the callee as the source spells it. Each gets the arguments.
const CALLS = {
  Number: toNumber,
  isNaN: toNumber,
  isFinite: toNumber,
  parseFloat: toFloat,
  "Number.parseFloat": toFloat,
  parseInt: toInteger,
  "Number.parseInt": toInteger,
  BigInt: converts("integer", (text) => succeeds(() => BigInt(text))),
  "JSON.parse": converts("json", (text) => succeeds(() => parseJson(text))),
  Date: converts("date", isDateText),
  "Date.parse": converts("date", isDateText),
  URL: toUrl,
  "URL.parse": toUrl,
  "URL.canParse": toUrl,
  "Number.isInteger": needsNumber,
  "Number.isFinite": needsNumber,
  "Array.isArray": (say, value) => say("type", value, "array", isList(value)),
  "Object.hasOwn": seekKey,
  "Object.prototype.hasOwnProperty.call": seekKey,
  "Object.is": (say, a, b) => say("equal", a, b, Object.is(a, b)),
};

const TYPES_BY_METHOD = [
  ["array", Array.prototype],
  ["string", String.prototype],
  ["number", Number.prototype],
];

function followPath(say, value, [key, ...rest], method) {
  if (key === undefined || value === undefined || value === null || value === HIDDEN) return;
  if (!isPrimitive(value) && !isList(value) && !isPlain(value)) return followPath(say, read(value, key), rest, method);
  if (key === null) {
    if (isList(value)) listMembers(value).slice(0, 3).forEach((item) => followPath(say, item, rest));
    else if (read(value, Symbol.iterator) === MISSING || hasMarker(value)) say("type", value, "array", false);
    return;
  }
  if (typeof key === "number" && hasMarker(value)) return say("type", value, "array", false); // its first letter is seldom what was meant
  const found = read(value, key);
  if (found !== MISSING) return followPath(say, found, rest, method);
  const isMethod = !rest.length && (key === method || key === "length");
  const type = isMethod && TYPES_BY_METHOD.find(([, prototype]) => Object.hasOwn(prototype, key))?.[0];
  if (type) say("type", value, type, false);
  else if (!isMethod && holdsMarker(value)) say("key", value, key, false);
}

// By a site's kind. Each gets the site and its operands.
const KINDS = {
  compare(say, { operator, dated }, sides) {
    const [a, b] = isOrder(operator) ? sides.map(readTime) : sides;
    const isComparable = isOrder(operator) ? isPrimitive(a) && isPrimitive(b) : [a, b].every((each) => typeof each !== "function");
    if (!isComparable) return;
    const areDates = dated || sides.some((each) => isDate(each) || (typeof each === "number" && each > 0 && dateTexts.has(each)));
    const show = (each) => (areDates && typeof each === "number" ? (dateTexts.get(each) ?? new NativeDate(each)) : each);
    say(isOrder(operator) ? "order" : "equal", show(a), show(b), compare(operator, a, b));
  },
  length(say, { operator, measured }, sides) {
    const [value, limit] = [sides[measured], sides[1 - measured]];
    if (!(isText(value) || isList(value)) || typeof limit !== "number") return;
    say("length", value, limit, compare(operator, ...sides.with(measured, value.length)));
  },
  truth(say, { shown }, given) {
    const [value, args] = [given.at(-1), shown?.map((slot) => readBytes(given[slot])) ?? null];
    const texts = holdsMarker(args) ? [] : listDeciding(given);
    if (typeof value !== "function") say("truth", value, texts.length ? [...(args ?? []), ...texts] : args, Boolean(value));
  },
  // A value that is kept in a variable, to be tested later.
  verdict(say, _, given) {
    const texts = listDeciding(given);
    if (texts.length) say("truth", given.at(-1), texts, given.at(-1));
  },
  type: (say, { type }, [value]) => say("type", value, type, type === "array" ? isList(value) : typeof value === type),
  case: (say, _, [subject, label]) => say("equal", subject, label, subject === label),
  in: (say, _, [key, container]) => seekKey(say, container, key),
  index: (say, _, [container, key]) => seekKey(say, container, key),
  keys: (say, { paths, method }, [value]) => paths.forEach((path) => followPath(say, value, path, method)),
  method: (say, { name }, given) => METHODS[name](say, ...given),
  call: (say, { name }, given) => CALLS[name](say, ...given),
  schema: (say, _, [schema, value]) => say("schema", value, require("./zod.cjs").toJsonSchema(schema), false),
};

module.exports = { CALLS, KINDS, METHODS, spellPattern };
