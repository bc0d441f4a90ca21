//! Guesses at what the author meant. The grammar then tells which of them fit.

use super::expected::spelling;
use super::site::{Edit, Site};
use crate::diagnostic::wording::nearest;
use crate::syntax::build::unquote;
use crate::syntax::grammar::Rule;
use crate::syntax::scan::{self, Kind, Token};
use crate::syntax::spell::string_literal;

pub const COMMENTS: &str = "a comment starts with `#`";
const QUOTES: &str = "text goes in straight double quotes";
const BACKTICKS: &str = "a column with spaces or punctuation goes in backticks";
const OTHER_QUOTES: [char; 7] = ['\'', '‘', '’', '“', '”', '„', '"'];

/// Other languages' spellings, ours, and the convention.
const RESPELLINGS: &[(&[&str], &str, Option<&str>)] = &[
    (&["=", "is"], "==", Some("compare with `==`")),
    (&["&&", "&"], " and ", Some("logic is spelled in words")),
    (&["||", "|"], " or ", Some("logic is spelled in words")),
    (&["!", "~"], "not ", Some("logic is spelled in words")),
    (&["<>", "≠"], "!=", None),
    (&["=<", "≤"], "<=", None),
    (&["=>", "≥"], ">=", None),
    (&["**"], "^", None),
    (&["x", "×"], "*", None),
    (&["−", "–"], "-", None),
    (&["elif"], "else if", None),
    (&["==", ":"], " = ", None),
    (&["to", "-", "–", "…"], "..", None),
    (&["and"], ",", None),
    (&["in", "against"], "on", None),
    (&["/"], " of ", None),
];

/// Edits that might mend the statement, the likeliest first.
pub fn edits(site: &Site) -> Vec<Edit> {
    let Some(&found) = site.rest.first() else {
        let dangling = site
            .before
            .last()
            .filter(|last| matches!(last.text, "," | "."));
        return Vec::from_iter(dangling.map(|last| Edit::of(*last, "")));
    };
    let mut edits = Vec::new();
    edits.extend(quoting(site, found));
    edits.extend(number(site, found));
    edits.extend(duration(site, found));
    edits.extend(logic(site, found));
    for &(others, ours, reason) in RESPELLINGS {
        if others.contains(&found.text) {
            edits.push(Edit {
                reason,
                ..Edit::of(found, ours)
            });
        }
    }
    edits.extend(keyword(site, found));
    edits.extend(unquoted(site, found));
    edits.extend(compound_names(site, found));

    // With no better idea, one token more, fewer or different has to mend all the rest.
    let examples = site.examples();
    let removal = || Edit::of(found, " ");
    let mut blind = Vec::from_iter(matches!(found.text, ")" | "]").then(removal));
    blind.extend(
        examples
            .iter()
            .map(|example| Edit::new(found.start, found.start, example)),
    );
    blind.extend((found.kind == Kind::Symbol).then(removal));
    if !site.expected.contains(&Rule::end) && found.kind != Kind::String {
        blind.extend(
            examples
                .iter()
                .map(|example| Edit::of(found, example).lossy()),
        );
    }
    edits.extend(blind.into_iter().map(|edit| edit.passing(usize::MAX)));
    edits
}

fn quoting(site: &Site, found: Token) -> Option<Edit> {
    let last = site.before.last()?;
    if last.kind == Kind::String && last.text.ends_with("\\\"") && last.end() == found.start {
        let doubled = site.from(last.start).replace("\\\"", "\"\"");
        return Some(
            Edit::new(last.start, site.text.len(), doubled)
                .because("a quote inside text is doubled"),
        );
    }
    if found.kind == Kind::SlashComment {
        return Some(Edit::of(found, found.text.replacen("//", "#", 1)).because(COMMENTS));
    }
    if found.kind == Kind::Unclosed && found.text.starts_with('`') {
        let column = found
            .text
            .split(['!', '=', '<', '>', ','])
            .next()?
            .trim_end();
        return Some(Edit::new(
            found.start,
            found.start + column.len(),
            format!("{column}`"),
        ));
    }
    if found.kind == Kind::String {
        return None;
    }
    let inside = site.from(found.start).strip_prefix(OTHER_QUOTES)?;
    let (text, after) = inside.split_once(OTHER_QUOTES).unwrap_or((inside, ""));
    let edit = Edit::new(
        found.start,
        site.text.len() - after.len(),
        string_literal(text),
    );
    Some(if found.kind == Kind::Unclosed {
        edit
    } else {
        edit.because(QUOTES)
    })
}

fn number(site: &Site, found: Token) -> Option<Edit> {
    let last = *site.before.last()?;
    let next = site.rest.get(1).filter(|next| next.kind == Kind::Number);
    let after_number = last.kind == Kind::Number;
    let point = "a point needs a digit on each side";
    let thousands = "digits are grouped with `_`, and decimals follow a point";
    let grouped = |first: Token| {
        let is_digit = |c: char| c.is_ascii_digit() || c == ',';
        let rest = site.from(first.start);
        let digits = rest.split(|c| !is_digit(c)).next()?.trim_end_matches(',');
        let (_, groups) = digits.split_once(',')?;
        let separator = if groups.split(',').all(|group| group.len() == 3) {
            "_"
        } else {
            "."
        };
        let edit = Edit::new(
            first.start,
            first.start + digits.len(),
            digits.replace(',', separator),
        );
        Some(edit.because(thousands))
    };
    match found.text {
        "." if next.is_some() && !after_number => Some(Edit::of(found, "0.").because(point)),
        "." if after_number => Some(Edit::of(found, ".0").because(point)),
        "%" | "percent" if after_number => {
            Some(Edit::new(last.end(), found.end(), "%").because("`%` goes right after its number"))
        }
        "-" if !after_number => Some(Edit::new(found.start, next?.start, "-")),
        "," if after_number => grouped(last),
        "[" | "(" if last.text == "in" => {
            let [_, low, _, high, close, ..] = site.rest[..] else {
                return None;
            };
            let range = format!("{}..{}", low.text, high.text);
            Some(Edit::new(found.start, close.end(), range))
        }
        _ if found.kind != Kind::Number => None,
        text if let Some(count) = text.strip_suffix(['k', 'K']) => {
            Some(Edit::of(found, format!("{count}_000")))
        }
        _ => grouped(found),
    }
}

fn duration(site: &Site, found: Token) -> Option<Edit> {
    if !site.expected.contains(&Rule::duration) {
        return None;
    }
    let (count, attached) = found.text.split_at(
        found
            .text
            .find(char::is_alphabetic)
            .unwrap_or(found.text.len()),
    );
    let word = site
        .rest
        .get(1)
        .filter(|next| attached.is_empty() && next.kind == Kind::Word && !next.is_clause());
    let unit = word.map_or(attached, |word| word.text).to_lowercase();
    let (factor, suffix) = match unit.chars().next() {
        _ if unit.starts_with("mo") => (31.0, 'd'),
        Some('y') => (366.0, 'd'),
        Some('w') => (7.0, 'd'),
        Some(suffix @ ('h' | 'm' | 's')) => (1.0, suffix),
        _ => (1.0, 'd'),
    };
    let spelling = format!("{}{suffix}", count.parse::<f64>().ok()? * factor);
    let edit = Edit::new(found.start, word.unwrap_or(&found).end(), spelling);
    Some(edit.because("a duration is a number and then `d`, `h` or `m`"))
}

fn logic(site: &Site, found: Token) -> Option<Edit> {
    let operand_start = || {
        let starts_operand = |token: &&Token| {
            token.is_comparison()
                || matches!(
                    token.text,
                    "and" | "or" | "if" | "then" | "else" | "where" | "="
                )
        };
        site.before
            .iter()
            .rfind(starts_operand)
            .map(|token| token.end())
    };
    let end = site.text.len();
    match (found.text, site.rest.get(1).map(|next| next.text)) {
        _ if found.is_comparison() && site.expected.contains(&Rule::AND) => {
            let middle = site.between(operand_start()?, found.start);
            let edit = Edit::new(
                found.start,
                found.end(),
                format!(" and {middle} {}", found.text),
            );
            Some(edit.because("comparisons do not chain"))
        }
        ("not", Some("in")) => {
            let start = operand_start()?;
            let edit = Edit::new(
                start,
                found.end(),
                format!(" not {}", site.between(start, found.start)),
            );
            Some(edit.because("`not` goes before the whole test"))
        }
        ("if" | "not", Some(_)) if !site.expected.contains(&Rule::OR) => {
            let edit = Edit::new(found.start, end, format!("({})", site.from(found.start)));
            Some(edit.because("this needs parentheses after an operator"))
        }
        (_, Some("(")) if site.expected == [Rule::number] => {
            let operator = site.before.last().filter(|last| last.is_comparison())?;
            let baseline = site.between(found.start, site.rest.get(3)?.end());
            let difference = format!("- {baseline} {} 0", operator.text);
            let edit = Edit::new(operator.start, found.start + baseline.len(), difference);
            Some(edit.because("a comparison is a claim about a difference"))
        }
        ("(", _) if site.expected == [Rule::OPEN_BRACKET] => {
            let list = site
                .from(found.start)
                .replacen('(', "[", 1)
                .replacen(')', "]", 1);
            Some(Edit::new(found.start, end, list).because("a list goes in square brackets"))
        }
        _ => None,
    }
}

fn keyword(site: &Site, found: Token) -> Option<Edit> {
    let keywords: Vec<_> = site
        .expected
        .iter()
        .filter_map(|&rule| spelling(rule))
        .collect();
    let words = keywords
        .iter()
        .map(String::as_str)
        .filter(|keyword| scan::is_name(keyword));
    let keyword = nearest(found.text, words).filter(|_| found.kind == Kind::Word)?;
    // Any short word is near some keyword, so what follows has to fit too.
    let is_tested = site.rest.len() > 1 || !site.expected.contains(&Rule::end);
    let shortest = if is_tested { 2 } else { 4 };
    (found.text.len() >= shortest).then(|| Edit::of(found, keyword).passing(1))
}

/// Quotes that are missing, or that should not be there.
fn unquoted(site: &Site, found: Token) -> Vec<Edit> {
    let rest = site.from(found.start);
    let quote = |text: &str| Edit::new(found.start, found.start + text.len(), string_literal(text));
    let first_item = rest.split([' ', ',', ']']).next().unwrap_or(rest);
    if found.kind == Kind::String {
        let text = unquote(found.text);
        let takes = |rule| site.expected.contains(&rule);
        let bare = Edit::of(found, &text)
            .because("this takes no quotes")
            .passing(1);
        let is_number = (takes(Rule::date) || takes(Rule::number) || takes(Rule::duration))
            && !scan::is_name(&text);
        let is_name = (takes(Rule::name) || takes(Rule::column) || takes(Rule::grouping))
            && scan::is_name(&text);
        return if is_number || is_name || takes(Rule::rule_name) {
            vec![bare]
        } else {
            vec![Edit::of(found, format!("`{text}`")).because(BACKTICKS)]
        };
    }
    if matches!(found.text, ":" | "=" | "[") {
        Vec::new()
    } else if site.expected.contains(&Rule::pattern) {
        vec![quote(first_item).because("a path goes in double quotes")]
    } else if site.expected.contains(&Rule::string) {
        vec![
            quote(if rest.ends_with(']') {
                first_item
            } else {
                rest
            })
            .because(QUOTES),
        ]
    } else {
        Vec::new()
    }
}

/// A name or column that runs on over spaces or punctuation.
fn compound_names(site: &Site, found: Token) -> Vec<Edit> {
    let start = match site.before.as_slice() {
        _ if found.kind == Kind::Number && !site.expected.contains(&Rule::end) => found.start,
        [_, .., last] if last.kind == Kind::Word => last.start,
        _ => return Vec::new(),
    };
    let mut end = start;
    for token in &site.rest {
        let is_word = token.kind == Kind::Word && !token.is_infix() && !token.is_clause();
        let touches = token.start == end.max(site.before.last().map_or(0, |last| last.end()));
        let is_part =
            token.kind == Kind::Number || matches!(token.text, "-" | "." | "/" | ":" | "%" | "?");
        if !(is_word || is_part && (touches || token.start == start)) {
            break;
        }
        end = token.end();
    }
    let text = site.between(start, end);
    if !text.ends_with(|c: char| c.is_alphanumeric() || c == '?' || c == '%') {
        return Vec::new();
    }
    let mut edits = vec![Edit::new(start, end, format!("`{text}`")).because(BACKTICKS)];
    if !text.contains(' ') || site.before.len() == 2 && site.expected == [Rule::end] {
        let name = text.replace(|c: char| !c.is_alphanumeric(), "_");
        let name = if scan::is_name(&name) {
            name
        } else {
            format!("_{name}")
        };
        edits.push(
            Edit::new(start, end, name)
                .because("a name has only letters, digits and `_`, and no digit first"),
        );
    }
    edits
}
