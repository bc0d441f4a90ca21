//! Cuts any text into rough tokens, for the jobs that cannot wait for it to parse.

use pest::unicode::{SPACE_SEPARATOR, XID_CONTINUE, XID_START};

use crate::diagnostic::Span;

pub const BYTE_ORDER_MARK: &str = "\u{FEFF}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// Anything that starts with a digit.
    Number,
    String,
    Backticked,
    /// A string or backticked name with no end.
    Unclosed,
    Symbol,
    LineEnd,
    Comment,
    /// A comment in another language's style.
    SlashComment,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(self) -> Span {
        Span::new(self.start, self.end())
    }

    pub fn is_value(self) -> bool {
        matches!(
            self.kind,
            Kind::Word | Kind::Number | Kind::String | Kind::Backticked | Kind::Unclosed
        )
    }

    pub fn is_comparison(self) -> bool {
        matches!(self.text, "==" | "!=" | "<" | "<=" | ">" | ">=")
    }

    /// Whether it can stand between two values.
    pub fn is_infix(self) -> bool {
        self.is_comparison()
            || matches!(
                self.text,
                "+" | "-" | "*" | "/" | "^" | "," | "=" | "&&" | "||"
            )
            || matches!(self.text, "and" | "or" | "in" | "then" | "else")
    }

    /// Whether it can follow a column or an expression in the same statement.
    pub fn is_clause(self) -> bool {
        matches!(
            self.text,
            "where" | "per" | "assisted" | "similarity" | "weighted" | "format" | "gap" | "rolling"
        )
    }
}

pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(is_space);
        let start = text.len() - rest.len();
        let (kind, length) = first_token(rest)?;
        let (text, after) = rest.split_at_checked(length)?;
        rest = after;
        Some(Token { kind, text, start })
    })
}

/// Whether the text can be written as a name.
pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_word) && text.chars().all(continues_word)
}

fn first_token(text: &str) -> Option<(Kind, usize)> {
    let first = text.chars().next()?;
    Some(match (first, text.as_bytes().get(1)) {
        ('\r', Some(b'\n')) => (Kind::LineEnd, 2),
        ('\n' | '\r', _) => (Kind::LineEnd, 1),
        ('#', _) => (Kind::Comment, length_until(text, is_line_end)),
        ('/', Some(b'/')) => (Kind::SlashComment, length_until(text, is_line_end)),
        ('"', _) => quoted(text, first, Kind::String),
        ('`', _) => quoted(text, first, Kind::Backticked),
        ('0'..='9', _) => (Kind::Number, number_length(text)),
        ('=' | '!' | '<' | '>', Some(b'='))
        | ('=' | '<', Some(b'>'))
        | ('=', Some(b'<'))
        | ('&', Some(b'&'))
        | ('|', Some(b'|'))
        | ('*', Some(b'*'))
        | ('.', Some(b'.')) => (Kind::Symbol, 2),
        _ if starts_word(first) => (Kind::Word, length_until(text, |c| !continues_word(c))),
        _ => (Kind::Symbol, first.len_utf8()),
    })
}

fn quoted(text: &str, quote: char, kind: Kind) -> (Kind, usize) {
    let mut rest = text;
    while let Some(inside) = rest.strip_prefix(quote) {
        let (_, after) = inside.split_at(length_until(inside, |c| c == quote || is_line_end(c)));
        let Some(after) = after.strip_prefix(quote) else {
            // The braces that follow a forgotten quote still open and close their blocks.
            let length = length_until(text, |c| matches!(c, '{' | '}' | ';') || is_line_end(c));
            return (Kind::Unclosed, text.split_at(length).0.trim_end().len());
        };
        rest = after;
    }
    (kind, text.len() - rest.len())
}

fn number_length(text: &str) -> usize {
    let (mut previous, mut has_clock) = ('0', false);
    for (index, c) in text.char_indices() {
        let digit_follows = text
            .as_bytes()
            .get(index + 1)
            .is_some_and(u8::is_ascii_digit);
        has_clock |= c == ':';
        match c {
            '%' => return index + 1,
            '.' | ':' if digit_follows => {}
            '+' | '-' if digit_follows && (has_clock || matches!(previous, 'e' | 'E')) => {}
            '-' | '/' if digit_follows && index < 8 && starts_with_date(text) => {}
            _ if continues_word(c) => {}
            _ => return index,
        }
        previous = c;
    }
    text.len()
}

fn starts_with_date(text: &str) -> bool {
    let start = text
        .split_at(text.floor_char_boundary("2026-03-01_".len()))
        .0;
    let mut parts = start.split(['-', '/']);
    let mut digits = || {
        parts
            .next()
            .map_or(0, |part| length_until(part, |c| !c.is_ascii_digit()))
    };
    matches!(
        (digits(), digits(), digits()),
        (4, 1 | 2, 1 | 2) | (1 | 2, 1 | 2, 4)
    )
}

fn length_until(text: &str, stop: impl Fn(char) -> bool) -> usize {
    text.find(stop).unwrap_or(text.len())
}

pub fn is_line_end(c: char) -> bool {
    c == '\n' || c == '\r'
}

fn is_space(c: char) -> bool {
    c == ' ' || c == '\t' || (!c.is_ascii() && SPACE_SEPARATOR(c))
}

fn starts_word(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_' || (!c.is_ascii() && XID_START(c))
}

fn continues_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || (!c.is_ascii() && XID_CONTINUE(c))
}
