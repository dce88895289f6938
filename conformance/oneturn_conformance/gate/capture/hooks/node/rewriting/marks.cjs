// How rewritten code is told from the program's. Each insertion stands between two comments, so it can be undone.
"use strict";

const RUNTIME = "__oneturn"; // the global through which rewritten code finds its taps
const OPENING = " /*<oneturn*/"; // with a space, or a division sign before it would begin a line comment

// The only text that an insertion ever replaces is a dot.
const mark = (text, replaced = "") => `${OPENING}${text}/*${replaced}oneturn>*/`;
const isRewritten = (code) => code.indexOf(OPENING) >= 0;
const restore = (code) => code.replace(/ \/\*<oneturn\*\/.*?\/\*(\.?)oneturn>\*\//g, "$1");

module.exports = { RUNTIME, isRewritten, mark, restore };
