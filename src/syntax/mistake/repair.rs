//! Puts a statement right by trying edits until the grammar accepts it.

use super::expected::SOME_NUMBER;
use super::guess::{self, Site};
use crate::syntax::grammar::{Failure, Nodes, Rule};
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
        repair.reason = statement
            .contains(scan::is_line_end)
            .then_some("a line can break only after an operator or comma, or inside brackets");
        return Some(repair);
    };
    for _ in 0..MAX_EDITS {
        let edits = guess::edits(&Site::new(&repair.text, &failure));
        let (edit, text, next) = edits.into_iter().find_map(|edit| {
            let (before, after) = (repair.text.get(..edit.start)?, repair.text.get(edit.end..)?);
            let text = format!("{before}{}{after}", edit.replacement);
            let next = failure_of(rule, &text);
            let goal = before.len() + edit.replacement.trim_end().len() + edit.must_pass;
            next.as_ref()
                .is_none_or(|next| next.at >= goal)
                .then_some((edit, text, next))
        })?;
        repair.text = text;
        repair.reason = repair.reason.or(edit.reason);
        repair.is_lossy |= edit.is_lossy;
        match next {
            Some(next) => failure = next,
            None => {
                repair.text = on_one_line(&repair.text).replace(SOME_NUMBER, "N");
                return Some(repair);
            }
        }
    }
    None
}

fn failure_of(rule: Rule, text: &str) -> Option<Failure> {
    Nodes::default().parse(rule, text, 0).err()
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
            line += token.text;
            end = token.end();
        }
    }
    line
}
