// Uses parts of Node that it warns about, without the warning: the program's output must not change.
"use strict";

function callQuietly(work) {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return work();
  } finally {
    process.emitWarning = emitWarning;
  }
}

// The source of one of the modules that are built into Node. Empty if this Node does not give it.
function readBundled(name) {
  try {
    return callQuietly(() => process.binding("natives"))[name] ?? "";
  } catch {
    return "";
  }
}

module.exports = { callQuietly, readBundled };
