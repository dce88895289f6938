// Leads from the code that is loaded to the source that its author wrote, and writes the map of our rewriting.
"use strict";
const { readFileSync } = require("node:fs");
const { SourceMap } = require("node:module");
const { fileURLToPath, pathToFileURL } = require("node:url");

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const LONGEST_TEXT = 200;

function listLineStarts(text) {
  return [0, ...Array.from(text.matchAll(/\r\n|[\n\r\u2028\u2029]/g), (match) => match.index + match[0].length)];
}

function findLine(starts, offset) {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (starts[middle] <= offset) low = middle;
    else high = middle - 1;
  }
  return [low, offset - starts[low]];
}

// The map that the code names, with each source as an absolute address. Null if there is none.
function readMap(code, path) {
  try {
    const address = [...code.matchAll(/\/\/# sourceMappingURL=([^\s"'`]+)\s*$/gm)].at(-1)[1];
    const isInline = address.startsWith("data:");
    const base = new URL(isInline ? "" : address, pathToFileURL(path));
    const map = JSON.parse(isInline ? Buffer.from(address.slice(address.indexOf(",") + 1), "base64") : readFileSync(base));
    const prefix = map.sourceRoot ? map.sourceRoot.replace(/\/?$/, "/") : "";
    const locate = (name) => (name ? new URL((prefix + name).replace(/[?#]/g, encodeURIComponent), base) : base).href;
    return { ...map, sourceRoot: "", sources: map.sources.map(locate) };
  } catch {
    return null;
  }
}

function encode(number) {
  let rest = number < 0 ? (-number << 1) | 1 : number << 1;
  let text = "";
  do {
    text += BASE64[(rest & 31) | (rest > 31 ? 32 : 0)];
  } while ((rest >>>= 5));
  return text;
}

class Origins {
  // `written` differs from `code` only in the types that were blanked out.
  constructor(code, path, written) {
    Object.assign(this, { code, path, written, starts: listLineStarts(code), payload: readMap(code, path) });
    this.map = this.payload && new SourceMap(this.payload);
    this.address = pathToFileURL(path).href;
    this.texts = new Map();
  }

  // Null for code that a compiler added.
  find(offset) {
    const [line, column] = findLine(this.starts, offset);
    if (!this.map) return { source: this.address, line, column, exact: true };
    const entry = this.map.findEntry(line, column);
    if (entry.generatedLine !== line || !entry.originalSource) return null;
    const exact = entry.generatedColumn === column;
    return { source: entry.originalSource, line: entry.originalLine, column: entry.originalColumn, name: entry.name, exact };
  }

  findPosition(offset) {
    const origin = this.find(offset);
    if (!origin) return null;
    // A bundler's own scheme names no file, and then the loaded one is all that there is to show.
    if (origin.source.startsWith("file:")) return [fileURLToPath(origin.source), origin.line + 1, origin.column];
    const [line, column] = findLine(this.starts, offset);
    return origin.source.includes("/node_modules/") ? null : [this.path, line + 1, column];
  }

  readSource(source) {
    if (!this.texts.has(source)) {
      const text = this.payload.sourcesContent?.[this.payload.sources.indexOf(source)] ?? readFileSync(new URL(source), "utf8");
      this.texts.set(source, { text, starts: listLineStarts(text) });
    }
    return this.texts.get(source);
  }

  // The author's text for these tokens. A map knows where tokens begin, so the end is found from the last few.
  quote(tokens) {
    let quoted = this.written.slice(tokens[0].start, tokens.at(-1).end);
    try {
      if (this.map) {
        const first = this.find(tokens[0].start);
        const { text, starts } = this.readSource(first.source);
        const known = tokens.findLastIndex((token) => !")]}".includes(this.code[token.start]) && this.find(token.start).exact);
        const last = this.find(tokens[known].start);
        let end = starts[last.line] + last.column;
        for (const token of tokens.slice(known)) {
          const spelt = this.code.slice(token.start, token.end);
          const found = /^["']/.test(spelt) ? end + text.slice(end).search(/["'`]/) : text.indexOf(spelt, end);
          if (found >= end && found - end < LONGEST_TEXT) end = found + spelt.length;
        }
        quoted = text.slice(starts[first.line] + first.column, end) || quoted;
      }
    } catch {} // the compiled text says the same
    return quoted.replace(/\s+/g, " ").slice(0, LONGEST_TEXT);
  }

  // The comment that maps `rewritten` to the author's source. `moves` pairs its offsets with those in the code.
  writeMap(rewritten, moves) {
    const sources = this.payload?.sources ?? [this.address];
    const indexes = new Map(sources.map((source, index) => [source, index]));
    const [starts, names, before] = [listLineStarts(rewritten), [], [0, 0, 0, 0, 0]];
    const lines = starts.map(() => []);
    for (const [to, from] of moves) {
      const origin = this.find(from);
      if (!origin) continue;
      const [line, column] = findLine(starts, to);
      if (!lines[line].length) before[0] = 0;
      const fields = [column, indexes.get(origin.source), origin.line, origin.column];
      if (origin.name) fields.push(names.push(origin.name) - 1);
      lines[line].push(fields.map((field, index) => encode(field - before[index])).join(""));
      Object.assign(before, fields);
    }
    const map = { version: 3, sources, sourcesContent: this.payload?.sourcesContent, names, mappings: lines.join(";") };
    return `\n//# sourceMappingURL=data:application/json;base64,${Buffer.from(JSON.stringify(map)).toString("base64")}\n`;
  }
}

module.exports = { Origins };
