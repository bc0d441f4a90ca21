//! Phrases that every message spells the same way.

use std::fmt::Display;

const LISTED: usize = 8;
const EXCERPT_CHARS: usize = 80;

/// `1,234,567`.
pub fn thousands(number: u64) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 case`, `1,200 cases`.
pub fn counted(number: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        thousands(number),
        if number == 1 { "" } else { "s" }
    )
}

/// `` `a`, `b` and `c` ``, cut short if there are many.
pub fn listed(names: impl IntoIterator<Item = impl Display>) -> String {
    let mut names = names.into_iter();
    let mut shown: Vec<_> = names
        .by_ref()
        .take(LISTED)
        .map(|name| quoted(&name.to_string()))
        .collect();
    match names.count() {
        0 => {}
        more => shown.push(format!("{} more", thousands(more as u64))),
    }
    match shown.split_last() {
        None => "none".into(),
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}

/// Users' text in backticks, shortened and on one line.
pub fn quoted(text: &str) -> String {
    format!("`{}`", shortened(text))
}

/// Users' text, shortened and on one line.
pub fn shortened(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut short: String = chars.by_ref().take(EXCERPT_CHARS).collect();
    if chars.next().is_some() {
        short.push('…');
    }
    short
}

/// The known name that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = shortened(name).to_lowercase();
    let allowed = name.chars().count().div_ceil(3);
    known
        .into_iter()
        .filter(|other| other.len().abs_diff(name.len()) <= allowed)
        .map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, other)| other)
}
