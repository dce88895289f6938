// Runs in Node's thread for module loaders. It is registered anew after each other loader, and only the latest copy acts.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { toPath } = require("../own_code.cjs");
const store = require("./store.cjs");

store.latestLoader = import.meta.url;

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  return store.latestLoader === import.meta.url ? store.prepareLoaded(loaded, toPath(url), true) : loaded;
}
