// Watches what changes files, in the synchronous, callback and promise forms. Streams use `open`.
"use strict";
const fs = require("node:fs");
const { isInside } = require("../own_code.cjs");
const { findCallback, wrap } = require("../wrap.cjs");
const { isStopped } = require("./fence.cjs");
const { rememberPage } = require("./pages.cjs");
const { notePath, readPath } = require("./paths.cjs");
const { isTemporary, locate, makeScratchPath } = require("./temporary.cjs");

const { constants, copyFileSync, existsSync } = fs;
const WRITING = constants.O_WRONLY | constants.O_RDWR | constants.O_CREAT | constants.O_TRUNC | constants.O_APPEND;
const writes = (flags) => (typeof flags === "number" ? Boolean(flags & WRITING) : typeof flags === "string" && /[wa+]/.test(flags));

// By function: the word that begins the target, and the arguments that name what is changed. When it is stopped, one
// that `redirects` works on a scratch file, and the others do nothing. One that `descends` works on a whole tree.
const FUNCTIONS = {
  open: { verb: "", paths: [0], redirects: true, applies: (_, flags) => writes(flags) },
  writeFile: { verb: "", paths: [0], redirects: true },
  appendFile: { verb: "", paths: [0], redirects: true },
  copyFile: { verb: "", paths: [1] },
  cp: { verb: "copy", paths: [1], descends: true },
  truncate: { verb: "", paths: [0] },
  mkdir: { verb: "create", paths: [0], applies: (path) => !existsSync(path) },
  mkdtemp: { verb: "create", paths: [0], redirects: true, suffix: "XXXXXX" },
  unlink: { verb: "delete", paths: [0] },
  rm: { verb: "delete", paths: [0], descends: true },
  rmdir: { verb: "delete", paths: [0], descends: true },
  rename: { verb: "rename", paths: [0, 1] },
  link: { verb: "link", paths: [0, 1] },
  symlink: { verb: "link", paths: [1] },
};
for (const name of ["chmod", "chown", "utimes"]) FUNCTIONS[name] = FUNCTIONS[`l${name}`] = { verb: name, paths: [0] };

const trees = []; // that a function is working through, by calling the others

const FORMS = [
  {
    owner: fs,
    ending: "Sync",
    pretend: () => undefined,
    run(proceed, args, done) {
      try {
        return proceed(args);
      } finally {
        done();
      }
    },
  },
  {
    owner: fs,
    ending: "",
    pretend: (args) => process.nextTick(findCallback(args), null),
    run: (proceed, args, done) => proceed(args.with(-1, (...outcome) => (done(), args.at(-1)(...outcome)))),
  },
  { owner: fs.promises, ending: "", pretend: () => Promise.resolve(), run: (proceed, args, done) => proceed(args).finally(done) },
];

function redirect(args, path) {
  const scratch = makeScratchPath(path);
  try {
    // A file that is opened for reading too must hold what the real one does.
    if (typeof args[1] === "number" || /^(r|a)s?\+$/.test(args[1]) || /^rs?\+$/.test(args[2]?.flag)) copyFileSync(path, scratch);
  } catch {} // there is nothing to read, and the call will say so
  return args.with(0, scratch);
}

function guard({ verb, paths, redirects, descends, applies, suffix = "" }, form, proceed, args) {
  const named = paths.map((index) => readPath(args[index]));
  if (named.some((path) => !path) || applies?.(...args) === false) return proceed(args);
  const places = named.map((path) => locate(path + suffix));
  for (const path of named) notePath(path, verb === "delete" ? "deletion" : "write");
  rememberPage(places.at(-1));
  const isFree = (place, index) => isTemporary(named[index] + suffix) || trees.some((tree) => isInside(place, tree));
  if (places.every(isFree)) return proceed(args);
  if (isStopped("write", [verb, ...places].join(" ").trimStart())) {
    return redirects ? proceed(redirect(args, places[0])) : form.pretend(args);
  }
  if (!descends) return proceed(args);
  trees.push(places[0]);
  return form.run(proceed, args, () => trees.splice(trees.indexOf(places[0]), 1));
}

function watchFiles() {
  for (const [name, row] of Object.entries(FUNCTIONS)) {
    for (const form of FORMS) wrap(form.owner, name + form.ending, (proceed, args) => guard(row, form, proceed, args));
  }
}

module.exports = { watchFiles };
