// Looks at the program's values without running any of its code: no getter, no proxy and no `toJSON`.
"use strict";
const { isDate, isMap, isProxy, isRegExp, isSet, isUint8Array } = require("node:util").types;

const { getOwnPropertyDescriptor, getPrototypeOf, keys } = Object;
const { getTime, toISOString } = Date.prototype;
const MARKER_LENGTH = 12;
const [LONGEST, MOST_ITEMS, MOST_VISITS, DEEPEST] = [3000, 100, 300, 6];
const MISSING = Symbol("missing");
const HIDDEN = Symbol("behind a getter or a proxy");

const isObject = (value) => typeof value === "object" && value !== null && !isProxy(value);
const isList = (value) => isObject(value) && Array.isArray(value);

// Jest's objects come from another realm, so this does not compare with `Object.prototype`.
function isPlain(value) {
  if (!isObject(value)) return false;
  const prototype = getPrototypeOf(value);
  return prototype === null || (!isProxy(prototype) && getPrototypeOf(prototype) === null);
}

function read(value, key) {
  if (value === null || value === undefined) return MISSING;
  for (let owner = Object(value); owner; owner = getPrototypeOf(owner)) {
    if (isProxy(owner)) return HIDDEN;
    const found = getOwnPropertyDescriptor(owner, key);
    if (found) return "value" in found ? found.value : HIDDEN;
  }
  return MISSING;
}

// Bytes as a text, since a check may be given an answer so. Any other value as it is.
const readBytes = (value) => (isUint8Array(value) && value.length <= LONGEST ? Buffer.from(value).toString("latin1") : value);

// With no regular expression, since a match would change `RegExp.$1` under the program.
function hasMarker(value) {
  if (typeof value !== "string" || value.length < MARKER_LENGTH) return false;
  return (value.indexOf("q") >= 0 || value.indexOf("Q") >= 0) && value.toLowerCase().indexOf("zuvq") >= 0;
}

// The first items of a list or a set, or the first keys of a map or an object. Null for anything else.
function listMembers(value) {
  if (isList(value)) return Array.from({ length: Math.min(value.length, MOST_ITEMS) }, (_, index) => read(value, index));
  if (isPlain(value)) return keys(value).slice(0, MOST_ITEMS);
  if (!isMap(value) && !isSet(value)) return null;
  const members = [];
  for (const each of (isMap(value) ? Map : Set).prototype.keys.call(value)) if (members.push(each) === MOST_ITEMS) break;
  return members;
}

function holdsMarker(root) {
  let visits = MOST_VISITS;
  function search(value, depth) {
    if (typeof value !== "object" || depth > DEEPEST || visits < 0) return hasMarker(value);
    const members = listMembers(value) ?? [];
    visits -= members.length;
    const isKeyed = isPlain(value) && !isList(value);
    return members.some((each) => search(each, depth + 1) || (isKeyed && search(read(value, each), depth + 1)));
  }
  return search(root, 0);
}

function describe(root) {
  let room = LONGEST;
  function convert(value, depth) {
    room -= 4;
    if (typeof value === "string") {
      const text = value.slice(0, Math.max(room, 100));
      room -= text.length;
      return text;
    }
    if (typeof value === "boolean" || typeof value === "number") return value;
    if (typeof value === "bigint") return Number(value);
    if (!isObject(value)) return null;
    if (isDate(value)) return Number.isNaN(getTime.call(value)) ? null : toISOString.call(value);
    const members = depth < DEEPEST ? (listMembers(value) ?? []) : [];
    if (isList(value) || isSet(value) || isMap(value)) return members.flatMap((each) => (room > 0 ? [convert(each, depth + 1)] : []));
    const entries = members.flatMap((key) => ((room -= key.length) > 0 ? [[key, convert(read(value, key), depth + 1)]] : []));
    return Object.fromEntries(entries);
  }
  return convert(root, 0);
}

module.exports = {
  HIDDEN,
  MARKER_LENGTH,
  MISSING,
  describe,
  hasMarker,
  holdsMarker,
  isDate,
  isList,
  isMap,
  isObject,
  isPlain,
  isRegExp,
  isSet,
  listMembers,
  read,
  readBytes,
};
