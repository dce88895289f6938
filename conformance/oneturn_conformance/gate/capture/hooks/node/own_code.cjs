// Tells the program's own files from those of libraries.
"use strict";
const { readFileSync, realpathSync } = require("node:fs");
const { basename, dirname, isAbsolute, join, resolve, sep } = require("node:path");
const { fileURLToPath } = require("node:url");
const { orders } = require("./orders.cjs");

const INSTALLED = new Set(["node_modules", "site-packages", ".yarn"]);

function findRealPath(path) {
  try {
    return realpathSync.native(path);
  } catch {
    return path === dirname(path) ? path : join(findRealPath(dirname(path)), basename(path));
  }
}

function isInside(path, folder) {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

// The path in a stack frame or a module's address. Null for Node's own modules, and for evaluated text.
function toPath(place) {
  const path = place?.startsWith("file:") ? fileURLToPath(place) : place;
  return path && isAbsolute(path) ? path : null;
}

const root = orders.root ? findRealPath(orders.root) : null;
const script = process.argv[1] ? findRealPath(resolve(process.argv[1])) : null;

// The project's manifest names the package that it installs, and those that it installs from its folders.
function listOwnPackages() {
  try {
    const { name, dependencies, devDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    const isLocal = ([, source]) =>
      source.startsWith("workspace:") ||
      (/^file:(?!.*\.(tgz|gz|tar)$)/.test(source) && isInside(resolve(root, source.slice(5)), root));
    return [name, ...Object.entries({ ...dependencies, ...devDependencies }).filter(isLocal).map(([each]) => each)];
  } catch {
    return [];
  }
}

const packages = new Set([...(orders.packages ?? []), ...listOwnPackages()]);

// The name of the installed package that holds this file, or null if there is none or it is the project's.
function nameLibrary(path) {
  const parts = (root && isInside(path, root) ? path.slice(root.length) : path).split(sep);
  const last = parts.lastIndexOf("node_modules");
  if (last < 0) return null;
  const name = parts.slice(last + 1, last + (parts[last + 1]?.startsWith("@") ? 3 : 2)).join("/");
  return packages.has(name) ? null : name;
}

const isHook = (path) => isInside(path, __dirname);

function isOwn(path) {
  if (isHook(path) || nameLibrary(path) !== null) return false; // so a tool's launcher is not, even as the script
  if (root && isInside(path, root)) {
    const parts = path.slice(root.length).split(sep);
    return parts.includes("node_modules") || !parts.some((part) => INSTALLED.has(part));
  }
  return path === script || path.split(sep).includes("node_modules");
}

module.exports = { findRealPath, isHook, isInside, isOwn, nameLibrary, root, script, toPath };
