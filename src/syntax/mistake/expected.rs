//! The grammar's rules in the language's words.

use crate::syntax::grammar::Rule;

/// Stands for any number while a statement is repaired, since `N` would not parse.
pub const SOME_NUMBER: &str = "9_8_7_6";

/// Something that could have come next.
pub struct Expectation {
    pub phrase: String,
    /// Text that meets it.
    pub example: String,
}

/// `` `on`, `,` or a number ``.
pub fn describe(expected: &[Rule], before_block: bool) -> String {
    let in_expression = expected.contains(&Rule::CARET) || expected.contains(&Rule::OR);
    let mut phrases = Vec::new();
    for &rule in expected {
        let phrase = match rule {
            Rule::end => continue,
            Rule::IF => "a value".into(),
            Rule::MINUS if expected.contains(&Rule::power) => continue,
            Rule::OPEN_PAREN if in_expression => continue,
            _ if in_expression && is_operator(rule) => "an operator".into(),
            _ => expectation(rule).phrase,
        };
        if !phrases.contains(&phrase) {
            phrases.push(phrase);
        }
    }
    if expected.contains(&Rule::end) {
        let end = if before_block {
            "`{`"
        } else {
            "the end of the line"
        };
        phrases.push(end.into());
    }
    one_of(phrases)
}

pub fn one_of(mut phrases: Vec<String>) -> String {
    match phrases.pop() {
        None => "something else".into(),
        Some(last) if phrases.is_empty() => last,
        Some(last) => format!("{} or {last}", phrases.join(", ")),
    }
}

pub fn expectation(rule: Rule) -> Expectation {
    let (phrase, example) = match rule {
        _ if let Some(token) = spelling(rule) => {
            return Expectation {
                phrase: format!("`{token}`"),
                example: token,
            };
        }
        Rule::name | Rule::backticked => ("a name", "NAME"),
        Rule::rule_name => ("the name of a rule", "RULE"),
        Rule::column | Rule::grouping => ("a column", "COLUMN"),
        Rule::index => ("an index or `*`", "0"),
        Rule::number => ("a number", SOME_NUMBER),
        Rule::string => ("text in double quotes", "\"…\""),
        Rule::pattern => ("a path in double quotes", "\"path\""),
        Rule::date => ("a date", "2026-03-01"),
        Rule::duration => ("a duration", "7d"),
        Rule::applied => ("a metric", "METRIC"),
        Rule::end => ("the end of the line", ""),
        _ => ("a value", "VALUE"),
    };
    Expectation {
        phrase: phrase.into(),
        example: example.into(),
    }
}

/// How a keyword or symbol is written.
pub fn spelling(rule: Rule) -> Option<String> {
    let symbol = match rule {
        Rule::OPEN_BRACE => "{",
        Rule::CLOSE_BRACE => "}",
        Rule::OPEN_PAREN => "(",
        Rule::CLOSE_PAREN => ")",
        Rule::OPEN_BRACKET => "[",
        Rule::CLOSE_BRACKET => "]",
        Rule::COMMA => ",",
        Rule::DOTS => "..",
        Rule::ASSIGN => "=",
        Rule::EQUAL => "==",
        Rule::NOT_EQUAL => "!=",
        Rule::AT_MOST => "<=",
        Rule::AT_LEAST => ">=",
        Rule::LESS => "<",
        Rule::GREATER => ">",
        Rule::PLUS => "+",
        Rule::MINUS => "-",
        Rule::TIMES => "*",
        Rule::DIVIDE => "/",
        Rule::CARET => "^",
        _ => {
            // A keyword's rule is the keyword in capitals.
            let name = format!("{rule:?}");
            return name
                .starts_with(char::is_uppercase)
                .then(|| name.to_lowercase());
        }
    };
    Some(symbol.into())
}

pub fn is_operator(rule: Rule) -> bool {
    use Rule::*;
    matches!(
        rule,
        EQUAL
            | NOT_EQUAL
            | AT_MOST
            | AT_LEAST
            | LESS
            | GREATER
            | PLUS
            | MINUS
            | TIMES
            | DIVIDE
            | CARET
            | AND
            | OR
            | IN
    )
}
