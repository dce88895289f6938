// Watches the statements that database drivers send. One that is stopped is exchanged for one that does nothing,
// so that the driver itself gives the answer, in whatever form it was asked for.
"use strict";
const { createHash } = require("node:crypto");
const Module = require("node:module");
const { callQuietly } = require("../internals.cjs");
const { describe } = require("../listening/values.cjs");
const { wrap } = require("../wrap.cjs");
const { isStopped, steady } = require("./fence.cjs");
const { onLoad } = require("./loaded.cjs");
const { isTemporary } = require("./temporary.cjs");

// Dialects differ in how they quote, so such a word counts even inside a text.
const WRITES = new RegExp(
  String.raw`\b(insert|(?<!for\s+)update|delete|merge|replace(?!\s*\()|create|alter|drop|truncate|rename|grant|revoke|into|` +
    String.raw`setval|pg_terminate_backend|dblink\w*|lo_\w+)\b|(^|;|\*/|\n)\s*(call|do|exec|execute|copy|load|vacuum|reindex|attach|` +
    String.raw`refresh|comment|kill|shutdown|flush|purge|reset|reassign|install|set\s+(global|persist|password)|pragma\b[^;]*=)`,
  "i",
);
const ONLY_ADDS = /^\s*insert\s+into\s(?![^]*\b(update|delete|replace)\b)[^;]*;?\s*$/i;
const NO_ROWS = "SELECT 1 WHERE 1 = 0";
const isCallback = (each) => typeof each === "function";

// The values tell one row's deletion from another's. They may be private, so only their digest is noted.
function stops(text, values) {
  if (typeof text !== "string" || !WRITES.test(text)) return false;
  const bound = [values ?? []].flat().filter((each) => !isCallback(each));
  const digest = createHash("sha256").update(steady(JSON.stringify(describe(bound)))).digest("hex").slice(0, 12);
  return isStopped("sql", text.trim().replace(/\s+/g, " ") + (bound.length && !ONLY_ADDS.test(text) ? ` -- ${digest}` : ""));
}

// For a method that takes a text or an object that has one in `member`, and then values and a callback.
function watchQuery(owner, method, member, idle) {
  wrap(owner, method, (proceed, args) => {
    const [query, values] = args;
    const text = query?.[member] ?? query;
    if (!stops(text, values && !isCallback(values) ? values : query?.values)) return proceed(args);
    const changes = { [member]: idle, values: undefined, name: undefined };
    const isCommand = typeof query === "object" && Object.getPrototypeOf(Object.getPrototypeOf(query) ?? {}) !== null;
    const exchanged = isCommand ? Object.assign(query, changes) : typeof query === "string" ? idle : { ...query, ...changes };
    return proceed([exchanged, ...args.slice(1).filter(isCallback)]);
  });
}

// `findFile` gives the database's path. One in memory or in a temporary file is the run's own.
function watchSqlite(database, findFile, directMethods) {
  const lasts = (db) => ![null, "", ":memory:"].includes(findFile(db)) && !isTemporary(String(findFile(db)));
  for (const method of directMethods) {
    wrap(database, method, (proceed, args, db) => {
      const [text, ...rest] = args;
      return proceed(lasts(db) && stops(text, rest) ? [NO_ROWS, ...rest.filter(isCallback)] : args);
    });
  }
  wrap(database, "prepare", (proceed, [text, ...early], db) => {
    const statement = proceed([text, ...early]);
    if (!WRITES.test(text) || !lasts(db)) return statement;
    let bound = early;
    wrap(statement, "bind", (bind, values) => bind((bound = values)));
    for (const method of ["run", "get", "all", "each", "iterate"]) {
      wrap(statement, method, (run, args) => {
        if (!stops(text, [...bound, ...args])) return run(args);
        const idle = proceed([NO_ROWS]);
        const outcome = idle[method](...args.filter(isCallback));
        idle.finalize?.();
        return outcome === idle ? statement : outcome;
      });
    }
    return statement;
  });
}

// By the end of a file's path. Each gets what that file exports.
const DRIVERS = {
  "pg/lib/client.js": (Client) => watchQuery(Client.prototype, "query", "text", NO_ROWS),
  "mysql2/lib/connection.js": (Connection) => {
    let owner = Connection.prototype; // pooled connections share a base class with this one
    while (!Object.hasOwn(owner, "execute")) owner = Object.getPrototypeOf(owner);
    for (const method of ["query", "execute"]) watchQuery(owner, method, "sql", "DO 0");
  },
  "better-sqlite3/lib/database.js": (Database) => watchSqlite(Database.prototype, (db) => (db.memory ? null : db.name), ["exec"]),
  "sqlite3/lib/sqlite3.js": ({ Database }) =>
    watchSqlite(Database.prototype, (db) => db.filename, ["exec", "run", "get", "all", "each", "map"]),
};

function watchSql() {
  onLoad(DRIVERS);
  if (Module.isBuiltin("node:sqlite")) {
    const { DatabaseSync } = callQuietly(() => require("node:sqlite"));
    watchSqlite(DatabaseSync.prototype, (db) => (db.location ? db.location() : "unknown"), ["exec"]);
  }
}

module.exports = { watchSql };
