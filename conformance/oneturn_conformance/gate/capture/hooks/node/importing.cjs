// Says whether Node is only loading what the script imports, so that none of the program's own code has run yet.
//
// It then makes thousands of promises and reads hundreds of files, and the costly parts of the hook rest. That is safe
// only while all of the program's code is rewritten, since such code says when it begins to run.
"use strict";

const listeners = [];
const importing = { isOn: false };

function setImporting(isOn) {
  if (isOn === importing.isOn) return;
  importing.isOn = isOn;
  for (const listener of listeners) listener(isOn);
}

module.exports = { importing, onImporting: (listener) => listeners.push(listener), setImporting };
