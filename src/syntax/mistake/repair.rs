//! Puts a statement right by trying edits until the grammar accepts it.

use super::expected::SOME_NUMBER;
use super::guess;
use super::site::{Edit, Site};
use crate::syntax::grammar::{Rule, failure_of};
use crate::syntax::scan::{self, Kind};

/// A longer statement would not fit in a help line.
const MAX_BYTES: usize = 240;
const MAX_EDITS: usize = 12;

pub struct Repair {
    pub text: String,
    /// The convention that the author missed.
    pub reason: Option<&'static str>,
    /// Whether some of the author's text had to go.
    pub is_lossy: bool,
}

pub fn repair(rule: Rule, statement: &str) -> Option<Repair> {
    let mut repair = Repair {
        text: on_one_line(statement),
        reason: None,
        is_lossy: false,
    };
    if repair.text.len() > MAX_BYTES {
        return None;
    }
    let Some(mut failure) = failure_of(rule, &repair.text) else {
        repair.reason = failure_of(rule, statement)
            .is_some()
            .then_some("a line can break only after an operator or comma, or inside brackets");
        return Some(repair);
    };
    for _ in 0..MAX_EDITS {
        let site = Site::new(&repair.text, &failure);
        let fits = |edit: Edit| {
            let (before, after) = (repair.text.get(..edit.start)?, repair.text.get(edit.end..)?);
            let text = format!("{before}{}{after}", edit.replacement);
            let next = failure_of(rule, &text);
            let goal =
                (before.len() + edit.replacement.trim_end().len()).saturating_add(edit.must_pass);
            next.as_ref()
                .is_none_or(|next| next.at >= goal)
                .then_some((edit, text, next))
        };
        let Some((edit, text, next)) = guess::edits(&site).into_iter().find_map(fits) else {
            let start = site.start();
            if let Some(text) = bridge(rule, &repair.text, start) {
                return Some(repair.finish(&text));
            }
            let kept = repair.text.get(..start)?.to_owned();
            let text = match failure_of(rule, &kept) {
                Some(_) => bridge(rule, &kept, start)?,
                None => kept,
            };
            repair.is_lossy = true;
            return Some(repair.finish(&text));
        };
        repair.reason = repair.reason.or(edit.reason);
        repair.is_lossy |= edit.is_lossy;
        let Some(next) = next else {
            return Some(repair.finish(&text));
        };
        (repair.text, failure) = (text, next);
    }
    None
}

impl Repair {
    fn finish(self, text: &str) -> Self {
        let text = on_one_line(text).replace(SOME_NUMBER, "N");
        Self { text, ..self }
    }
}

/// Puts in whatever the grammar asks for, until the text from `start` on can follow.
fn bridge(rule: Rule, text: &str, start: usize) -> Option<String> {
    let (before, after) = text.split_at_checked(start)?;
    let mut before = before.trim_end().to_owned();
    for _ in 0..MAX_EDITS {
        let failure = failure_of(rule, &before)?;
        let example = Site::new(&before, &failure).examples().into_iter().next()?;
        before = before.trim_end().to_owned() + &example;
        let text = format!("{before} {after}");
        if failure_of(rule, &text).is_none() {
            return Some(text);
        }
    }
    None
}

/// The statement with single spaces, and no comment but a last one.
fn on_one_line(statement: &str) -> String {
    let (mut line, mut end) = (String::new(), 0);
    for token in scan::tokens(statement) {
        let is_inner_comment = token.kind == Kind::Comment && token.end() < statement.len();
        if token.kind != Kind::LineEnd && !is_inner_comment {
            let touches = line.ends_with(['(', '[']) || matches!(token.text, ")" | "]" | ",");
            if token.start > end && !touches {
                line.push(' ');
            }
            line += &token.text.replace(char::is_control, " ");
            end = token.end();
        }
    }
    line
}
