// Watches the statements that database drivers send. One that is stopped is exchanged for one that does nothing,
// so that the driver itself gives the answer, in whatever form it was asked for.
"use strict";
const { createHash } = require("node:crypto");
const Module = require("node:module");
const { arrive, isMarked, takeStack } = require("../arrivals.cjs");
const { callQuietly } = require("../internals.cjs");
const { describe, holdsMarker } = require("../listening/values.cjs");
const { orders } = require("../orders.cjs");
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
const A_COLUMN = "SELECT t.name AS t, c.name AS c FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'";
const isCallback = (each) => typeof each === "function";

// A trial undoes itself.
const writes = (text) => WRITES.test((orders.trials ?? []).reduce((rest, trial) => steady(rest).toLowerCase().replace(trial.toLowerCase(), ""), text));

// Notes the statement. Returns a function that sends it, and notes the error that it meets in any of the usual forms.
function follow(text, how, findParts = () => []) {
  if (!isMarked(text)) return (send, args) => send(args);
  const [stack, parts] = [takeStack(), findParts()];
  const report = (error) => (arrive("sql", text, { how, parts, outcome: error ? `${error.errno ?? ""} ${error.message}` : "" }, stack), error);
  const reporting = (callback) =>
    function (...outcome) {
      report(outcome[0]);
      return callback.apply(this, outcome);
    };
  report();
  return (send, args) => {
    if (isCallback(args[0]?.onResult)) args[0].onResult = reporting(args[0].onResult); // a pool has made the command
    try {
      const result = send(args.map((each) => (isCallback(each) ? reporting(each) : each)));
      return result instanceof Promise ? result.catch((error) => Promise.reject(report(error))) : result;
    } catch (error) {
      throw report(error);
    }
  };
}

// The values tell one row's deletion from another's. They may be private, so only their digest is noted.
function stops(text, values) {
  if (typeof text !== "string" || !writes(text)) return false;
  const bound = [values ?? []].flat().filter((each) => !isCallback(each));
  const digest = createHash("sha256").update(steady(JSON.stringify(describe(bound)))).digest("hex").slice(0, 12);
  return isStopped("sql", text.trim().replace(/\s+/g, " ") + (bound.length && !ONLY_ADDS.test(text) ? ` -- ${digest}` : ""));
}

// For a method that takes a text or an object that has one in `member`, and then values and a callback.
function watchQuery(dialect, owner, method, member, idle) {
  wrap(owner, method, (proceed, args, client) => {
    const [query, values] = args;
    const text = query?.[member] ?? query;
    const bound = values && !isCallback(values) ? values : query?.values;
    // MySQL's driver puts the values into the text itself, and an object then becomes a list of names.
    const send = follow(dialect === "mysql" && method === "query" && typeof text === "string" && holdsMarker(bound) ? client.format(text, bound) : text, dialect);
    if (!stops(text, bound)) return send(proceed, args);
    const changes = { [member]: idle, values: undefined, name: undefined };
    const isCommand = typeof query === "object" && Object.getPrototypeOf(Object.getPrototypeOf(query) ?? {}) !== null;
    const exchanged = isCommand ? Object.assign(query, changes) : typeof query === "string" ? idle : { ...query, ...changes };
    return proceed([exchanged, ...args.slice(1).filter(isCallback)]);
  });
}

// `findFile` gives the database's path. One in memory or in a temporary file is the run's own.
function watchSqlite(database, findFile, directMethods) {
  const lasts = (db) => ![null, "", ":memory:"].includes(findFile(db)) && !isTemporary(String(findFile(db)));
  function nameColumn(db) {
    try {
      return directMethods.includes("all") ? [] : Object.values(db.prepare(A_COLUMN).get()); // not if it answers later
    } catch {
      return [];
    }
  }
  for (const method of directMethods) {
    wrap(database, method, (proceed, args, db) => {
      const [text, ...rest] = args;
      const send = follow(text, "sqlite", () => nameColumn(db));
      return lasts(db) && stops(text, rest) ? proceed([NO_ROWS, ...rest.filter(isCallback)]) : send(proceed, args);
    });
  }
  wrap(database, "prepare", (proceed, [text, ...early], db) => {
    const send = follow(text, "sqlite", () => nameColumn(db));
    const statement = send(proceed, [text, ...early]);
    if (!WRITES.test(text)) return statement;
    let bound = early;
    wrap(statement, "bind", (bind, values) => bind((bound = values)));
    for (const method of ["run", "get", "all", "each", "iterate"]) {
      wrap(statement, method, (run, args) => {
        if (!lasts(db) || !stops(text, [...bound, ...args])) return send(run, args);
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
  "pg/lib/client.js": (Client) => watchQuery("postgres", Client.prototype, "query", "text", NO_ROWS),
  "mysql2/lib/connection.js": (Connection) => {
    let owner = Connection.prototype; // pooled connections share a base class with this one
    while (!Object.hasOwn(owner, "execute")) owner = Object.getPrototypeOf(owner);
    for (const method of ["query", "execute"]) watchQuery("mysql", owner, method, "sql", "DO 0");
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
