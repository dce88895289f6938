//! The adapter protocol: a JSON request a line on stdin, and one flushed line in answer to each.
//!
//! An adapter is one function from an operation and its input to an [`Outcome`], given to [`serve`].

use std::io::{self, BufRead, Write};

use serde::Deserialize;
use serde_json::{Value, json};

/// Why a request has no output.
pub enum Fault {
    Error(String),
    Unsupported(String),
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Fault::Error(error.to_string())
    }
}

pub type Outcome<T = Value> = Result<T, Fault>;

/// Answers requests until the input ends.
pub fn serve(mut operate: impl FnMut(&str, &Value) -> Outcome) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    for line in io::stdin().lock().split(b'\n') {
        let line = line?;
        let id = read_id(&line);
        let outcome = serde_json::from_slice::<Request>(&line)
            .map_err(Fault::from)
            .and_then(|request| operate(&request.op, &request.input));
        let response = match outcome {
            Ok(output) => json!({"id": id, "output": output}),
            Err(Fault::Error(why)) => json!({"id": id, "error": why}),
            Err(Fault::Unsupported(why)) => json!({"id": id, "unsupported": why}),
        };
        writeln!(stdout, "{response}")?;
        stdout.flush()?;
    }
    Ok(())
}

/// One field of an input. A field that was left out reads as null, so it suits an `Option`.
pub fn field<'a, T: Deserialize<'a>>(input: &'a Value, name: &str) -> Outcome<T> {
    T::deserialize(&input[name]).map_err(|error| Fault::Error(format!("{name}: {error}")))
}

/// The part of `hello` that every profile has.
pub fn hello(input: &Value, name: &str, version: &str, profiles: &[&str]) -> Outcome {
    match field::<u64>(input, "protocol")? {
        1 => Ok(json!({"name": name, "version": version, "profiles": profiles})),
        other => Err(Fault::Unsupported(format!("protocol {other}"))),
    }
}

#[derive(Deserialize)]
struct Request {
    op: String,
    input: Value,
}

/// Read apart from the rest, so an input that Rust cannot hold (a lone surrogate) keeps its id.
fn read_id(line: &[u8]) -> Value {
    #[derive(Deserialize)]
    struct Addressed {
        id: Value,
    }
    serde_json::from_slice::<Addressed>(line).map_or(Value::Null, |request| request.id)
}
