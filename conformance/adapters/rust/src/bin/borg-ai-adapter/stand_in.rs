//! A scripted model: this same binary, which the crate starts under the name `claude`.
//!
//! No real model can be reached. [`MODEL`] pins the crate to that one program, and during a call
//! the whole environment is three variables that name a new private directory.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{env, process};

use oneturn_adapter::Outcome;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Without the prefix, the crate would go on to other programs when this one fails.
pub const MODEL: &str = "claude:stand-in";
const PROGRAM: &str = "claude";
const REPLY_FILE: &str = "reply.json";
const CALLS_FILE: &str = "calls.jsonl";

#[derive(Deserialize)]
pub struct Reply {
    pub answer: String,
    pub cost: Option<f64>,
}

#[derive(Deserialize, Serialize)]
pub struct Call {
    pub prompt: String,
    pub schema: Value,
}

pub struct StandIn {
    executable: PathBuf,
    temporary: PathBuf,
}

impl StandIn {
    /// Make it first: the temporary directory is named by the environment, which calls replace.
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            executable: env::current_exe()?,
            temporary: env::current_dir()?.join(env::temp_dir()),
        })
    }

    /// Runs `caller` against a model that gives `reply`, or fails, and returns the calls it received.
    pub fn play<T>(
        &self,
        reply: Option<Reply>,
        caller: impl FnOnce() -> T,
    ) -> Outcome<(Vec<Call>, T)> {
        let directory = PrivateDirectory::new(&self.temporary)?;
        let home = &directory.0;
        symlink(&self.executable, home.join(PROGRAM))?;
        fs::write(home.join(CALLS_FILE), "")?;
        if let Some(Reply { answer, cost }) = reply {
            // The crate parses `result` as JSON text when `structured_output` is absent. As a
            // string, the answer reaches that parser unread and cannot splice into the envelope.
            let envelope = json!({"result": answer, "total_cost_usd": cost});
            fs::write(home.join(REPLY_FILE), envelope.to_string())?;
        }
        // This refuses a name with a colon, which PATH would read as two directories.
        let only_home = env::join_paths([home])?;
        replace_environment(["PATH", "HOME", "TMPDIR"].map(|name| (name, &only_home)));

        let returned = caller();

        let calls = fs::read_to_string(home.join(CALLS_FILE))?;
        let calls: Result<_, _> = calls.lines().map(serde_json::from_str).collect();
        Ok((calls?, returned))
    }
}

pub fn is_this_process() -> bool {
    env::args_os()
        .next()
        .is_some_and(|name| Path::new(&name).ends_with(PROGRAM))
}

/// The model's side: record the call, then print the reply. With no reply to print, it fails.
pub fn act() -> io::Result<()> {
    let arguments: Vec<String> = env::args().collect();
    let option = |flag: &str| {
        let pair = arguments.windows(2).find(|pair| pair[0] == flag);
        pair.map(|pair| &pair[1])
            .ok_or_else(|| io::Error::other(format!("no {flag}")))
    };
    let call = Call {
        prompt: option("-p")?.clone(),
        schema: option("--json-schema")?.parse()?,
    };
    let home = env::temp_dir();
    let mut calls = File::options().append(true).open(home.join(CALLS_FILE))?;
    calls.write_all(format!("{}\n", json!(call)).as_bytes())?;

    let mut stdout = io::stdout();
    stdout.write_all(&fs::read(home.join(REPLY_FILE))?)?;
    stdout.flush()
}

/// Changes this process's own environment: the crate offers no other way to set what it reads.
pub fn replace_environment(variables: impl IntoIterator<Item = (&'static str, impl AsRef<OsStr>)>) {
    // SAFETY: the only other threads are the crate's pipe readers, which call no C `getenv`.
    unsafe {
        env::vars_os().for_each(|(name, _)| env::remove_var(name));
        variables
            .into_iter()
            .for_each(|(name, value)| env::set_var(name, value));
    }
}

/// Lasts one call, so an adapter that is killed between requests leaves nothing behind.
struct PrivateDirectory(PathBuf);

impl PrivateDirectory {
    fn new(parent: &Path) -> Outcome<Self> {
        let now = UNIX_EPOCH.elapsed()?.as_nanos();
        let path = parent.join(format!("oneturn-stand-in-{}-{now}", process::id()));
        DirBuilder::new().mode(0o700).create(&path)?;
        Ok(Self(path))
    }
}

impl Drop for PrivateDirectory {
    fn drop(&mut self) {
        if let Err(error) = fs::remove_dir_all(&self.0) {
            eprintln!("cannot remove {}: {error}", self.0.display());
        }
    }
}
