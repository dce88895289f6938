// Notes each effect, and says whether it is to be stopped.
"use strict";
const { noteOnce } = require("../notes.cjs");
const { GATE, onRun, orders } = require("../orders.cjs");
const { findPosition } = require("../stacks.cjs");
const { TEMPORARY_FOLDERS, isTemporary } = require("./temporary.cjs");

const { stringify } = JSON;
const readFence = () => orders.fence && new Set(orders.fence.map((each) => stringify(each)));
const noted = new Set();
let allowed = readFence();
onRun(() => {
  allowed = readFence();
  noted.clear();
});

// What differs from run to run while the deed stays the same.
const VARYING = [
  [/zuvq[a-z]{8}/gi, "<marker>"],
  [/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/gi, "<uuid>"],
  [/\d{4}-\d\d-\d\d[T _]\d\d[:_-]\d\d[:_-]\d\d([._-]\d+)?|(?<!\d)1\d{9}(\d{3})?(?!\d)/g, "<time>"],
  [new RegExp(`(?<=127\\.0\\.0\\.1:)${GATE}\\b`, "g"), "<gate>"],
  [/(?<![\w./-])\/[\w./-]+/g, hideTemporaryName],
];

// Only the first name under the temporary folder is random. What follows it, such as `../..`, stays.
function hideTemporaryName(path) {
  const folder = TEMPORARY_FOLDERS.find((each) => path.startsWith(`${each}/`));
  const [name, ...rest] = folder ? path.slice(folder.length + 1).split("/") : [];
  return name && isTemporary(`${folder}/${name}`) ? ["<temporary>", ...rest].join("/") : path;
}

const steady = (text) => VARYING.reduce((result, [pattern, name]) => result.replace(pattern, name), text);

const outline = (target) => target.replace(/<marker>.*<marker>|['"\\]/gs, "");

function isUsual(kind, target, key) {
  if (!allowed || allowed.has(key)) return true;
  // So that a tripwire can tell what the process makes of a probe.
  if (orders.as_words && kind === "process") return orders.fence.some((each) => each[0] === kind && outline(each[1]) === outline(target));
  return Boolean(orders.only_marked) && !target.includes("<marker>");
}

// `isHarmless` is for an effect that is never stopped.
function isStopped(kind, deed, isHarmless = false) {
  if (!orders.listen && !allowed) return false;
  const target = steady(deed);
  const key = stringify([kind, target]);
  const stopped = !isHarmless && !isUsual(kind, target, key);
  if (!noted.has(key)) {
    noted.add(key);
    noteOnce({ event: "effect", kind, target, at: findPosition(), stopped });
  }
  return stopped;
}

module.exports = { isStopped, steady };
