// Gathers the insertions into one file, and the table that explains them to the running hook.
//
// A *site* is a place of interest, such as a comparison. A *tap* is a function that is put around an operand, shows it to
// its site, and returns it. The operation itself stays as it was written, so its order, its `this` and its errors do too.
"use strict";
const { isOwn } = require("../own_code.cjs");
const { RUNTIME, mark } = require("./marks.cjs");
const { isCall, isConstant, isFunction, isMember, listNames } = require("./syntax.cjs");

// The link of an optional chain that can skip this node, as `a?.b` can skip `a?.b.c`.
function findOptionalLink(node) {
  if (!isMember(node) && !isCall(node)) return null;
  return node.optional ? node : findOptionalLink(node.object ?? node.callee);
}

class Edits {
  constructor({ code, tree, tokens, origins, key, isLibrary }) {
    Object.assign(this, { code, tree, tokens, origins, isLibrary, handle: `${RUNTIME}.${key}` });
    this.table = { sites: [], taps: [] };
    this.insertions = [];
    this.tokenAt = new Map(tokens.map((token, index) => [token.start, index]));
  }

  // Null where a compiler or a bundled library, and not the author, wrote the code.
  addSite(kind, node, details = {}) {
    const at = this.origins.findPosition(node.start);
    if (!at || (!this.isLibrary && at[0] !== this.origins.path && !isOwn(at[0]) && at[0].includes("node_modules"))) return null;
    const site = { kind, at, ...details };
    return Object.defineProperty(site, "index", { value: this.table.sites.push(site) - 1 });
  }

  // Returns the code that names the tap. V8 quotes that code in some errors, so the text to put back goes with it.
  addTap(site, role, node) {
    const text = node && this.code.slice(node.start, Math.min(node.end, node.start + 80));
    return `${this.handle}[${this.table.taps.push([site?.index, role, text]) - 1}]`;
  }

  // Of two insertions around the same range, the earlier one is outside.
  surround({ start, end }, before, after) {
    const order = this.insertions.length;
    if (before) this.insertions.push({ offset: start, text: before, rank: [1, -end, order] });
    if (after) this.insertions.push({ offset: end, text: after, rank: [0, -start, -order] });
  }

  tap(node, site, role) {
    const [open, close] = node.type === "SequenceExpression" ? ["((", "))"] : ["(", ")"];
    this.surround(node, this.addTap(site, role, node) + open, close);
  }

  canTap(node) {
    const { parent } = node;
    if (node.type === "Super" || node.type === "PrivateIdentifier") return false;
    if (parent.object !== node) return true;
    let top = parent;
    while (top.parent.object === top) top = top.parent;
    if (top.parent.type === "NewExpression" && top.parent.callee === top) return false; // `new` would take the tap
    return parent.optional || !isCall(findOptionalLink(node));
  }

  // A tap in the middle of an optional chain ends the chain. So the rest becomes optional too, and two more taps
  // see to it that a missing value still raises, unless the original chain would have been skipped.
  tapOperand(node, site, role) {
    const member = node.parent;
    const link = member.object === node && !member.optional && findOptionalLink(node);
    if (link && !member.isResumed) {
      member.isResumed = true;
      const chain = { index: this.table.sites.push({ kind: "chain", key: member.property.name }) - 1 };
      this.tap(node, chain, "resume");
      this.tap(link.object, chain, "skip");
      let index = this.tokenAt.get(member.property.start) - 1;
      while (this.code[this.tokens[index].start] === "(") index -= 1;
      const replaced = member.computed ? "" : ".";
      this.insertions.push({ offset: this.tokens[index].start, text: "?.", replaced, rank: [1, 0, 0] });
    }
    this.tap(node, site, role);
  }

  // What every comparison note says of its place.
  describe(node) {
    return { own: !this.isLibrary, names: listNames(node), test: node.branch?.at ?? null };
  }

  // Adds a site that is shown these operands, once the last of them has been evaluated.
  watch(kind, node, operands, details = {}) {
    const tapped = operands.filter((each) => !isConstant(each) && !isFunction(each));
    if (!tapped.length || !tapped.every((each) => this.canTap(each))) return;
    const values = operands.map((each) => (isConstant(each) ? each.value : null));
    const site = this.addSite(kind, (node.callee ?? node).property ?? node, { values, ...this.describe(node), ...details });
    if (!site) return;
    site.slot = operands.indexOf(tapped.at(-1));
    this.tapOperand(tapped.pop(), site, "look");
    for (const each of tapped) this.tapOperand(each, site, operands.indexOf(each));
  }

  quote(node) {
    const first = this.tokenAt.get(node.start);
    let last = first;
    while (this.tokens[last].end < node.end) last += 1;
    return this.origins.quote(this.tokens.slice(first, last + 1));
  }

  // No insertion holds a line break, so each line stays where it was. The map puts the columns right.
  apply() {
    const compare = (a, b) => a.offset - b.offset || a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1] || a.rank[2] - b.rank[2];
    const pending = this.insertions.sort(compare).reverse();
    const moves = [];
    let [text, copied] = ["", 0];
    for (const token of this.tokens) {
      while (pending.at(-1)?.offset <= token.start) {
        const { offset, text: inserted, replaced = "" } = pending.pop();
        text += this.code.slice(copied, offset);
        moves.push([text.length, offset]);
        text += mark(inserted, replaced);
        copied = offset + replaced.length;
      }
      if (token.start >= copied && token.end > token.start) moves.push([text.length + token.start - copied, token.start]);
    }
    text += this.code.slice(copied);
    return text + this.origins.writeMap(text, moves);
  }
}

module.exports = { Edits, findOptionalLink };
