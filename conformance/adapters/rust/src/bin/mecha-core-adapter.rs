//! The `pass` profile, answered by `mecha_core::quarantine`.

use mecha_core::message::CompletionRequest;
use mecha_core::quarantine::QuarantinedPass;
use oneturn_adapter::{Fault, Outcome, field, hello, serve};
use serde_json::{Value, json};

fn main() -> std::io::Result<()> {
    serve(|op, input| match op {
        "hello" => hello(input, "mecha-core", mecha_core::VERSION, &["pass"]),
        "pass.ask" => ask(input),
        _ => Err(Fault::Unsupported(format!("operation {op}"))),
    })
}

fn ask(input: &Value) -> Outcome {
    let model: &str = field(input, "model")?;
    let mut pass = QuarantinedPass::new(model, field(input, "max_tokens")?);
    // An unset option calls no setter: the defaults under test must be the crate's.
    if let Some(system) = field::<Option<&str>>(input, "system")? {
        pass = pass.system(system);
    }
    if let Some(effort) = field(input, "effort")? {
        pass = pass.effort(Some(effort));
    }
    if let Some(cache_prompt) = field(input, "cache_prompt")? {
        pass = pass.cache_prompt(cache_prompt);
    }
    let questions: Vec<&str> = field(input, "questions")?;
    let requests = questions.into_iter().map(|question| pass.ask(question));
    Ok(requests.map(describe).collect())
}

fn describe(request: CompletionRequest) -> Value {
    let messages = request.messages.iter();
    let messages = messages.map(|message| json!({"role": message.role, "text": message.text()}));
    json!({
        "model": request.model,
        "system": request.system,
        "messages": messages.collect::<Value>(),
        "tools": request.tools,
        "max_tokens": request.max_tokens,
        "effort": request.effort,
        "thinking": request.thinking,
        "cache_prompt": request.cache_prompt,
    })
}
