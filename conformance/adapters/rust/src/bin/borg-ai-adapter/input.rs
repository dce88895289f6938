//! The protocol's inputs, as the crate's types.

use borg::conscience::Challenge;
use borg::predict::Pending;
use oneturn_adapter::Outcome;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Checkpoint {
    pub layout: Layout,
    pub work: String,
    pub lessons: Vec<Lesson>,
    pub pending: Vec<Item>,
    pub graded: bool,
}

impl Checkpoint {
    pub fn read(input: &Value) -> Outcome<Self> {
        Ok(Self::deserialize(input)?)
    }

    /// A checkpoint that is blank but for its ids, which are all that the parsers look at.
    pub fn of_ids(lessons: &[&str], pending: &[&str], graded: bool) -> Self {
        let lesson = |id: &&str| {
            Lesson(Challenge {
                id: id.to_string(),
                ..Challenge::default()
            })
        };
        let item = |lesson| Item {
            lesson,
            ..Item::default()
        };
        Self {
            layout: Layout::Shortlist,
            work: String::new(),
            lessons: lessons.iter().map(lesson).collect(),
            pending: pending.iter().map(lesson).map(item).collect(),
            graded,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    Shortlist,
    Whole,
}

#[derive(Default, Deserialize)]
#[serde(from = "LessonFields")]
pub struct Lesson(pub Challenge);

#[derive(Deserialize)]
struct LessonFields {
    id: String,
    question: String,
    situations: Vec<String>,
    consequence: String,
}

impl From<LessonFields> for Lesson {
    fn from(fields: LessonFields) -> Self {
        Self(Challenge {
            id: fields.id,
            question: fields.question,
            situations: fields.situations,
            consequence: fields.consequence,
            ..Challenge::default()
        })
    }
}

/// A pending item that owns its lesson, which the crate's `Pending` only borrows.
#[derive(Default, Deserialize)]
pub struct Item {
    lesson: Lesson,
    before: String,
    after: String,
    declared: Option<bool>,
    check: String,
    channel: Channel,
    stripped: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Channel {
    #[default]
    Stop,
    Live,
    Early,
    Queued,
    Placebo,
}

pub fn pending(items: &[Item]) -> Vec<Pending<'_>> {
    let pending = items.iter().map(|item| Pending {
        lesson: &item.lesson.0,
        before: item.before.clone(),
        after: item.after.clone(),
        declared: item.declared,
        check: item.check.clone(),
        channel: match item.channel {
            Channel::Stop => "stop",
            Channel::Live => "live",
            Channel::Early => "early",
            Channel::Queued => "queued",
            Channel::Placebo => borg::outcome::PLACEBO,
        },
        stripped: item.stripped,
    });
    pending.collect()
}
