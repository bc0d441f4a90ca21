//! What to say about each kind of syntax error.

mod expected;
mod guess;
mod repair;
mod site;

use super::form::{Form, Place};
use super::grammar::{Failure, Rule};
use super::scan::{self, Kind, Token};
use crate::diagnostic::wording::{nearest, quoted};
use crate::diagnostic::{self, Diagnostic, Span};

/// Words that people reach for, and the keyword that does the job.
const SYNONYMS: &[(&str, &str)] = &[
    ("model", "predictor"),
    ("data", "dataset"),
    ("metric", "score"),
    ("train", "fit"),
    ("trained", "fit"),
    ("fitted", "fit"),
    ("path", "file"),
    ("group", "unit"),
    ("target", "label"),
    ("filter", "where"),
    ("assert", "require"),
    ("predictions", "results"),
];

/// A statement as it was written, up to its block if it has one.
pub struct Statement<'a> {
    pub text: &'a str,
    pub span: Span,
    pub tokens: &'a [Token<'a>],
    pub first: Token<'a>,
    pub place: Place,
    pub has_block: bool,
}

impl Statement<'_> {
    /// The form that an unknown first word was most likely meant to start, and the text that
    /// should follow its keyword.
    pub fn intended_form(&self) -> Option<(&'static Form, &str)> {
        let word = self.first.text;
        let rest = self.text.get(word.len()..)?;
        let keywords = self.place.forms().iter().map(|form| form.keyword);
        let (keyword, rest) = match word {
            "cross" if let Some(rest) = rest.trim_start_matches(['-', ' ']).strip_prefix("fit") => {
                ("cross_fit", rest)
            }
            _ if self.place == Place::Gate && rest.starts_with('(') => ("require", self.text),
            _ if let Some((_, keyword)) = SYNONYMS.iter().find(|(other, _)| *other == word) => {
                (*keyword, rest)
            }
            _ => (nearest(word, keywords)?, rest),
        };
        Some((self.place.form(keyword)?, rest))
    }

    /// The help that shows `text`, a version of this statement, put right.
    fn help(&self, text: &str, form: &Form) -> String {
        let is_head = Place::opened_by(form.keyword).is_some()
            && (self.has_block || self.place == Place::Top);
        let rule = if is_head {
            Rule::head
        } else {
            self.place.rule()
        };
        let usage = format!("`{}`", form.usage);
        let Some(repair) = repair::repair(rule, text) else {
            return format!("write it as {usage}");
        };
        let reason = repair.reason.map(|reason| format!("{reason}: "));
        let block = if is_head { " { … }" } else { "" };
        let help = format!(
            "{}write `{}{block}`",
            reason.unwrap_or_default(),
            repair.text
        );
        if repair.is_lossy && repair.text != form.usage {
            format!("{help}; the full form is {usage}")
        } else {
            help
        }
    }
}

/// A statement that starts well and then departs from its form.
pub fn malformed(statement: &Statement, form: &Form, failure: &Failure) -> Diagnostic {
    let at = statement.span.start + failure.at;
    let mut tokens = statement
        .tokens
        .iter()
        .filter(|token| token.kind != Kind::LineEnd);
    let expected = expected::describe(&failure.expected, statement.has_block);
    let ends_line = |token: &Token| token.kind == Kind::LineEnd;
    let stop = statement.tokens.iter().find(|token| token.end() > at);
    let finding = match tokens.clone().find(|token| token.end() > at) {
        Some(token) if stop.is_some_and(ends_line) => {
            let message = format!(
                "expected {} on the line before, where its statement ends",
                found(*token)
            );
            error(token.span(), message)
        }
        Some(token) if let Some(string) = run_on_string(statement, *token) => {
            return error(string.span(), "expected a closing quote sooner".into())
                .help("this line has an odd number of quotes: add the missing `\"`");
        }
        Some(token) if token.kind == Kind::Unclosed => {
            let closer = if token.text.starts_with('`') {
                "backtick"
            } else {
                "quote"
            };
            error(
                token.span(),
                format!("expected a closing {closer} on this line"),
            )
        }
        Some(token) => error(
            token.span(),
            format!("expected {expected}, found {}", found(*token)),
        ),
        None => {
            let last = tokens.next_back().unwrap_or(&statement.first);
            error(
                last.span(),
                format!("expected {expected} after {}", found(*last)),
            )
        }
    };
    finding.help(statement.help(statement.text, form))
}

/// A string that lacks its closing quote, and so ends at the next string's opening one.
fn run_on_string<'a>(statement: &Statement<'a>, found: Token) -> Option<Token<'a>> {
    let string = statement
        .tokens
        .iter()
        .find(|token| token.end() == found.start)?;
    let is_odd = statement.tokens.last()?.kind == Kind::Unclosed;
    (is_odd && string.kind == Kind::String).then_some(*string)
}

/// A statement whose first word is no keyword at all.
pub fn unknown_keyword(statement: &Statement) -> Diagnostic {
    let Statement { first, place, .. } = *statement;
    let expected = match place {
        Place::Top => "a declaration".into(),
        _ => format!("a statement {}", place.phrase()),
    };
    let help = if first.kind == Kind::SlashComment || statement.text.starts_with(['/', '-']) {
        let remark = statement.text.trim_matches(['/', '*', '-', ' ']);
        format!(
            "{}: write {}",
            guess::COMMENTS,
            quoted(&format!("# {remark}"))
        )
    } else if let Some((form, rest)) = statement.intended_form() {
        let help = statement.help(&format!("{} {rest}", form.keyword), form);
        let or_loss = if first.text == "metric" {
            ", or `loss` if lower is better"
        } else {
            ""
        };
        help + or_loss
    } else if first.is_clause() || first.is_infix() {
        "a statement ends with its line: join this to the line before".into()
    } else {
        let keywords = place.forms().iter().map(|form| quoted(form.keyword));
        format!("start it with {}", expected::one_of(keywords.collect()))
    };
    error(
        first.span(),
        format!("expected {expected}, found {}", found(first)),
    )
    .help(help)
}

/// A statement that belongs in another kind of block.
pub fn misplaced(statement: &Statement) -> Diagnostic {
    let Statement { first, place, .. } = *statement;
    let homes = Place::ALL
        .into_iter()
        .filter(|home| home.form(first.text).is_some());
    let message = format!(
        "{} belongs {}, not {}",
        quoted(first.text),
        expected::one_of(homes.clone().map(|home| home.phrase().into()).collect()),
        place.phrase()
    );
    let text = quoted(statement.text);
    let inside = |head: &str| {
        let text = diagnostic::wording::shortened(statement.text);
        format!("move it there: `{head} {{ {text} }}`")
    };
    let home = homes
        .clone()
        .find(|home| home.outer() == Some(place))
        .or(homes.clone().next());
    let help = match (home, place, first.text) {
        (_, Place::Top, "where") => {
            format!("move {text} into one of those blocks, or onto the line of its loss or score")
        }
        (Some(Place::Top) | None, ..) => format!("move {text} out of the braces"),
        (Some(Place::Dataset), ..) => inside("dataset NAME"),
        (Some(Place::Split), ..) => inside("split NAME"),
        (Some(Place::Step), ..) => inside("predictor NAME"),
        (Some(Place::Results), ..) => inside("results on SPLIT \"path\""),
        (Some(Place::Gate), ..) => inside("gate NAME"),
    };
    error(first.span(), message).help(help)
}

pub fn needless_block(statement: &Statement, form: &Form) -> Diagnostic {
    let message = format!("expected no `{{` after {}", quoted(statement.text));
    error(statement.span, message).help(format!("write it on one line, as `{}`", form.usage))
}

pub fn missing_brace(head: &Statement) -> Diagnostic {
    let text = diagnostic::wording::shortened(head.text);
    error(head.span, format!("expected `{{` after `{text}`"))
        .help(format!("put its statements in braces: `{text} {{ … }}`"))
}

pub fn unclosed_block(head: &Statement, brace: Token, next: Option<Token>) -> Diagnostic {
    let head = quoted(head.text);
    let finding = error(brace.span(), format!("expected a `}}` to close {head}"))
        .here("opened here")
        .help(format!("add `}}` after the last statement of {head}"));
    match next {
        Some(next) => finding.label(next.span(), "still open here"),
        None => finding,
    }
}

pub fn stray_brace(brace: Token) -> Diagnostic {
    error(brace.span(), "expected a declaration, found `}`".into())
        .help("no block is open here: remove this `}`")
}

/// The plan as a whole does not parse, though each statement does.
pub fn unexplained(text: &str, failure: &Failure) -> Diagnostic {
    let token = scan::tokens(text).find(|token| token.end() > failure.at);
    let span = token.map_or(Span::new(failure.at, failure.at), Token::span);
    error(
        span,
        format!("expected {}", expected::describe(&failure.expected, false)),
    )
    .help("write each statement on a line of its own")
}

fn found(token: Token) -> String {
    match token.text.chars().next() {
        Some(c) if token.kind == Kind::Symbol && c.escape_debug().len() > 2 => {
            format!("the invisible character U+{:04X}", u32::from(c))
        }
        _ if token.kind == Kind::SlashComment => "`//`".into(),
        _ if token.kind == Kind::Backticked => diagnostic::wording::shortened(token.text),
        _ => quoted(token.text),
    }
}

fn error(span: Span, message: String) -> Diagnostic {
    Diagnostic::new(diagnostic::Rule::Syntax, span, message)
}
