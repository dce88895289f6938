// Watches the start of child processes, and gives each the gate's variables.
"use strict";
const childProcess = require("node:child_process");
const { readFileSync, statSync } = require("node:fs");
const { basename, resolve } = require("node:path");
const { LONGEST, arrive, asText, isMarked } = require("../arrivals.cjs");
const { orders } = require("../orders.cjs");
const { findRealPath, isOwn } = require("../own_code.cjs");
const { addVariables } = require("../variables.cjs");
const { wrap } = require("../wrap.cjs");
const { isStopped } = require("./fence.cjs");
const { findWritten, locate } = require("./temporary.cjs");

const NOTHING = process.platform === "win32" ? [process.execPath, "-e", ""] : ["/bin/sh", "-c", ":"];
const HOOKED = /^(node|tsx|python[\d.]*)(\.exe)?$/;
const INLINE_OR_UNHOOKED = /^-[a-zA-Z]*[ecpmIES]|^--(eval|print|run)/;
const TAKES_VALUE = /^(-r|--require|--import|--(experimental-)?loader|--conditions|--env-file)$/;
const READS_SCRIPTS = /^(.*\/)?((ba|da|z|k)?sh|node|python[\d.]*|perl|ruby)( -\S*)*$/;
const PLAIN_WORDS = /^[\w ./=:@,+'"-]*$/;

// tsx and Vite start their compiler only if their cache lacks a file, so the first run may not have.
const isCompiler = (words) => /^esbuild(\.exe)?$/.test(basename(words[0])) && /^--service=/.test(words[1]);

function runsOwnCode(words, folder) {
  if (words[0] === "/bin/sh" && words[1] === "-c" && PLAIN_WORDS.test(words[2])) {
    return runsOwnCode(words[2].replace(/['"]/g, "").trim().split(/ +/), folder);
  }
  if (words[0] !== process.execPath && !HOOKED.test(basename(words[0]))) return false;
  const script = words.findIndex((word, index) => index > 0 && word[0] !== "-" && !TAKES_VALUE.test(words[index - 1]));
  if (script < 0 || words.slice(1, script).some((word) => INLINE_OR_UNHOOKED.test(word))) return false;
  try {
    const path = findRealPath(resolve(folder, words[script]));
    return isOwn(path) && statSync(path).isFile();
  } catch {
    return false;
  }
}

function readScript(given) {
  try {
    const path = findWritten(locate(given));
    const status = statSync(path);
    return status.isFile() && status.size <= LONGEST ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

// The program may have written a script, and name only that.
function noteStart(words, folder, fed, variables) {
  if (!orders.listen && !orders.fence) return;
  const named = [...words.join(" ").split(/\s+/).slice(0, 20), ...words.slice(0, 20)].map((word) => [word, readScript(resolve(folder, word))]);
  const files = [...named, ...Object.entries(variables ?? process.env).map(([name, text]) => [`$${name}`, text])].filter(([, text]) => isMarked(text));
  if (files.length || isMarked(fed, ...words)) arrive("process", fed, { parts: words, files: Object.fromEntries(files) });
}

// A shell or an interpreter may get its script as input, so that is a part of the deed.
function judge(words, { cwd, input, env }) {
  if (isCompiler(words)) return {};
  const folder = resolve(cwd?.pathname ?? String(cwd ?? ""));
  noteStart(words, folder, asText(input), env);
  const isOwnCode = runsOwnCode(words, folder);
  const quoted = words.map((word) => (/^[\w./=:@,+-]+$/.test(word) ? word : JSON.stringify(word)));
  const deed = [...(cwd ? ["cd", folder, "&&"] : []), ...quoted, ...(input ? ["<<<", JSON.stringify(String(input))] : [])];
  return { isOwnCode, stopped: isStopped("process", deed.join(" "), isOwnCode) };
}

// Every asynchronous form ends here, with its arguments in order.
function watchSpawn() {
  wrap(childProcess.ChildProcess.prototype, "spawn", (proceed, [options], child) => {
    const words = [options.file, ...(options.args ?? []).slice(1)].map(String);
    const given = Object.fromEntries((options.envPairs ?? []).map((pair) => pair.split(/=(.*)/s, 2)));
    const { isOwnCode, stopped } = judge(words, { cwd: options.cwd, env: given });
    const envPairs = Object.entries(addVariables(given)).map((pair) => pair.join("="));
    const outcome = proceed([{ ...options, envPairs, ...(stopped && { file: NOTHING[0], args: NOTHING, cwd: undefined }) }]);
    if (stopped) child.stdin?.on("error", () => {}); // nothing reads it
    else if (isOwnCode && orders.listen) require("../listening/unfinished.cjs").trackChild(child, words);
    for (const method of !stopped && READS_SCRIPTS.test(words.join(" ")) ? ["write", "end"] : []) {
      wrap(child.stdin, method, (write, args) => write(asText(args[0]) && judge(words, { input: args[0] }).stopped ? args.with(0, "") : args));
    }
    return outcome;
  });
}

function watchSynchronous(name) {
  wrap(childProcess, name, (proceed, args) => {
    const [command] = args;
    if (typeof command !== "string") return proceed(args);
    const list = Array.isArray(args[1]) ? args[1] : [];
    const given = args.slice(1).find((each) => each && typeof each === "object" && !Array.isArray(each)) ?? {};
    const shell = typeof given.shell === "string" ? given.shell : (given.shell || name === "execSync") && "/bin/sh";
    const words = [command, ...list].map(String);
    const options = { ...given, env: addVariables(given.env ?? process.env) };
    const { stopped } = judge(shell ? [shell, "-c", words.join(" ")] : words, given);
    if (!stopped) return proceed(name === "execSync" ? [command, options] : [command, list, options]);
    const idle = { ...options, input: undefined, cwd: undefined, shell: undefined, argv0: undefined };
    return proceed(name === "execSync" ? ["exit 0", idle] : [NOTHING[0], NOTHING.slice(1), idle]);
  });
}

function watchProcesses() {
  watchSpawn();
  ["spawnSync", "execSync", "execFileSync"].forEach(watchSynchronous);
  wrap(process, "execve", (proceed, [file, args = [], env = process.env]) => {
    if (judge([file, ...args.slice(1)], {}).stopped) process.exit(0);
    return proceed([file, args, addVariables(env)]);
  });
}

module.exports = { watchProcesses };
