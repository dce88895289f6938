//! The `consequence` profile, answered by `borg::predict`.
//!
//! The crate keeps its schema, its parsers and its wording private. The first two are observed
//! through a call to the [`stand_in`]; the wording is cut out of prompts that the crate builds.

mod input;
mod stand_in;

use std::time::Duration;

use borg::conscience::Challenge;
use borg::predict::{self, Pending, Prediction, Verdict};
use oneturn_adapter::{Fault, Outcome, field, hello, serve};
use serde_json::{Value, json};

use input::{Checkpoint, Item, Layout};
use stand_in::{Call, Reply, StandIn};

const TIMEOUT_SETTING: &str = "BORG_PREDICT_TIMEOUT_S";
const CALL_TIMEOUT: Duration = Duration::from_secs(30);

fn main() -> std::io::Result<()> {
    if stand_in::is_this_process() {
        return stand_in::act();
    }
    let model = StandIn::new()?;
    serve(|op, input| operate(&model, op, input))
}

fn operate(model: &StandIn, op: &str, input: &Value) -> Outcome {
    if input["hardened"] == true {
        return Err(Fault::Unsupported("the hardened profile".into()));
    }
    match op {
        "hello" => {
            let mut output = hello(input, "borg-ai", borg::update::VERSION, &["consequence"])?;
            output["wording"] =
                wording().ok_or(Fault::Error("no wording in the prompts".into()))?;
            Ok(output)
        }
        "text.clip" => Ok(predict::clip(field(input, "text")?, field(input, "limit")?).into()),
        "judge.section" => {
            let items: Vec<Item> = field(input, "pending")?;
            Ok(predict::judge_section(&input::pending(&items)).into())
        }
        "prompt.build" => Ok(build_prompt(&Checkpoint::read(input)?).into()),
        "template.hash" => {
            let whole = matches!(field(input, "layout")?, Layout::Whole);
            Ok(predict::template_hash(whole, field(input, "graded")?).into())
        }
        "answer.schema" => {
            let pending: &[&str] = if field(input, "judging")? { &[""] } else { &[] };
            let checkpoint = Checkpoint::of_ids(&[], pending, field(input, "graded")?);
            Ok(observe(model, &checkpoint, None)?.0.schema)
        }
        "answer.parse" => {
            let lessons: Vec<&str> = field(input, "lessons")?;
            let pending: Vec<&str> = field(input, "pending")?;
            let answer = field(input, "answer")?;
            let reply = Reply { answer, cost: None };
            let checkpoint = Checkpoint::of_ids(&lessons, &pending, false);
            let (_, prediction) = observe(model, &checkpoint, Some(reply))?;
            Ok(prediction.as_ref().map(describe).into())
        }
        "predict.run" => {
            let checkpoint = Checkpoint::read(input)?;
            let (calls, prediction) = model.play(field(input, "reply")?, || run(&checkpoint))?;
            let prediction = prediction.map(|prediction| {
                let mut output = describe(&prediction);
                output["cost"] = prediction.cost.into();
                output
            });
            Ok(json!({"calls": calls, "prediction": prediction}))
        }
        "timeout.read" => {
            let value: Option<&str> = field(input, "value")?;
            if value.is_some_and(|text| text.contains('\0')) {
                return Err(Fault::Unsupported("no environment holds a NUL".into()));
            }
            stand_in::replace_environment(value.map(|text| (TIMEOUT_SETTING, text)));
            Ok(predict::timeout().as_secs().into())
        }
        _ => Err(Fault::Unsupported(format!("operation {op}"))),
    }
}

fn wording() -> Option<Value> {
    let blank = Checkpoint::of_ids(&[], &[""], false);
    let section = predict::judge_section(&input::pending(&blank.pending));
    let (judge, _) = section.strip_prefix('\n')?.split_once("\n\n### Work\n")?;

    let opening = |prompt: String| Some(prompt.split_once("\n\n## ")?.0.to_owned());
    let shortlist = opening(predict::prompt("", &[], &[], false))?;
    let whole = opening(predict::prompt_whole("", &[], &[], false))?;
    let graded = opening(predict::prompt("", &[], &[], true))?;
    let grade = graded.strip_prefix(&shortlist)?.strip_prefix(' ')?;
    Some(json!({"shortlist": shortlist, "whole": whole, "grade": grade, "judge": judge}))
}

fn build_prompt(checkpoint: &Checkpoint) -> String {
    let build = match checkpoint.layout {
        Layout::Shortlist => predict::prompt,
        Layout::Whole => predict::prompt_whole,
    };
    let (lessons, pending) = borrow(checkpoint);
    build(&checkpoint.work, &lessons, &pending, checkpoint.graded)
}

fn run(checkpoint: &Checkpoint) -> Option<Prediction> {
    let call = match checkpoint.layout {
        Layout::Shortlist => predict::predict,
        Layout::Whole => predict::predict_whole,
    };
    let (lessons, pending) = borrow(checkpoint);
    let Checkpoint { work, graded, .. } = checkpoint;
    call(
        work,
        &lessons,
        &pending,
        stand_in::MODEL,
        *graded,
        CALL_TIMEOUT,
    )
}

fn borrow(checkpoint: &Checkpoint) -> (Vec<&Challenge>, Vec<Pending<'_>>) {
    let lessons = checkpoint.lessons.iter().map(|lesson| &lesson.0);
    (lessons.collect(), input::pending(&checkpoint.pending))
}

/// Insists on one call: the crate fails open, so a call that never began would pass for a rejected answer.
fn observe(
    model: &StandIn,
    checkpoint: &Checkpoint,
    reply: Option<Reply>,
) -> Outcome<(Call, Option<Prediction>)> {
    let (calls, prediction) = model.play(reply, || run(checkpoint))?;
    match <[Call; 1]>::try_from(calls) {
        Ok([call]) => Ok((call, prediction)),
        Err(calls) => Err(Fault::Error(format!(
            "the stand-in received {} calls, not 1",
            calls.len()
        ))),
    }
}

fn describe(prediction: &Prediction) -> Value {
    let applies = prediction.applies.iter().zip(&prediction.grades);
    let applies = applies.map(|(id, grade)| json!({"id": id, "grade": grade}));
    let resolved = prediction.resolved.iter().map(|judged| {
        let verdict = match judged.verdict {
            Verdict::Changed => "changed",
            Verdict::Unchanged => "unchanged",
            Verdict::Unclear => "unclear",
        };
        json!({
            "id": judged.id,
            "verdict": verdict,
            "avoids_consequence": judged.avoids_consequence,
            "label": judged.label(),
        })
    });
    json!({"applies": applies.collect::<Value>(), "resolved": resolved.collect::<Value>()})
}
