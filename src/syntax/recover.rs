//! Reads a plan that does not parse, one statement at a time, to find every mistake in it.

use super::MAX_REPORTED;
use super::form::{Form, Place};
use super::grammar::{Failure, Nodes, Rule, failure_of};
use super::mistake::{self, Statement};
use super::scan::{Kind, Token};
use crate::diagnostic::{Diagnostic, Span};

/// Valid blocks nest two deep, so blocks deeper than this are passed over.
const MAX_BLOCK_DEPTH: usize = 8;

/// Adds to `nodes` what the grammar would have, with a mark at each mistake.
pub fn read_in_pieces(
    text: &str,
    tokens: &[Token],
    failure: &Failure,
    nodes: &mut Nodes,
) -> Vec<Diagnostic> {
    let count = |brace| tokens.iter().filter(|token| token.text == brace).count();
    let mut reader = Reader {
        text,
        rest: tokens,
        nodes,
        findings: Vec::new(),
        unclosed: count("{").saturating_sub(count("}")),
        depth: 0,
        adrift: false,
    };
    let plan = reader.nodes.open(Some(Rule::plan), 0);
    while let Some(brace) = reader.statements(Place::Top) {
        if !std::mem::replace(&mut reader.adrift, true) {
            reader.report(|| mistake::stray_brace(brace));
        }
    }
    reader.nodes.close(plan, text.len());
    if reader.findings.is_empty() {
        reader.findings.push(mistake::unexplained(text, failure));
    }
    reader.findings
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a [Token<'a>],
    nodes: &'a mut Nodes,
    findings: Vec<Diagnostic>,
    /// How many more `{` than `}` are still to be accounted for.
    unclosed: usize,
    depth: usize,
    /// Whether a reported mistake may have left a block's statements and `}` at the top level.
    adrift: bool,
}

impl<'a> Reader<'a> {
    /// Reads up to the end of a block, and gives its `}` if it has one.
    fn statements(&mut self, place: Place) -> Option<Token<'a>> {
        loop {
            self.rest = skip(self.rest, |token| {
                token.kind == Kind::LineEnd || token.text == ";"
            });
            let first = *self.rest.first()?;
            if first.text == "}" {
                return self.rest.split_off_first().copied();
            }
            if self.unclosed > 0 && place.form(first.text).is_none() && place.reaches(first.text) {
                return None;
            }
            self.statement(place, first);
        }
    }

    fn statement(&mut self, place: Place, first: Token<'a>) {
        let (tokens, rest) = self.rest.split_at(statement_length(self.rest, place));
        self.rest = rest;
        let span = tokens
            .last()
            .map_or(first.span(), |last| first.span().to(last.span()));
        let statement = Statement {
            text: self.text.get(span.start..span.end).unwrap_or_default(),
            span,
            tokens,
            first,
            place,
            has_block: self.next_token().is_some_and(|next| next.text == "{"),
        };

        if let Some(form) = place.form(first.text) {
            self.adrift &= place != Place::Top;
            return self.known(&statement, form);
        }
        let home = Place::ALL
            .into_iter()
            .find_map(|home| home.form(first.text));
        let mark = self.nodes.open(None, span.start);
        if home.is_none() {
            self.report(|| mistake::unknown_keyword(&statement));
        } else if place != Place::Top || !std::mem::replace(&mut self.adrift, true) {
            self.report(|| mistake::misplaced(&statement));
        }
        self.salvage(
            &statement,
            home.or_else(|| statement.intended_form().map(|(form, _)| form)),
        );
        self.nodes.close(mark, self.nodes.end().max(span.end));
    }

    /// Reads a statement that starts with one of its place's keywords.
    fn known(&mut self, statement: &Statement<'a>, form: &Form) {
        let Span { start, end } = statement.span;
        let block = Place::opened_by(form.keyword)
            .filter(|_| statement.has_block || statement.place == Place::Top);
        let failure = match block {
            Some(_) => failure_of(Rule::head, statement.text),
            None => self
                .nodes
                .parse_whole(statement.place.rule(), statement.text, start)
                .err(),
        };
        if let Some(failure) = failure {
            self.report(|| mistake::malformed(statement, form, &failure));
            let mark = self.nodes.open(None, start);
            self.salvage(statement, Some(form));
            return self.nodes.close(mark, self.nodes.end().max(end));
        }
        let Some((block_rule, inner)) = block else {
            if statement.has_block {
                self.report(|| mistake::needless_block(statement, form));
                self.nodes.leaf(None, statement.span);
                self.skip_block();
            }
            return;
        };
        let node = self.nodes.open(Some(block_rule), start);
        // This cannot fail, since it was tried above.
        let _ = self.nodes.parse(Rule::head, statement.text, start);
        if !statement.has_block {
            self.report(|| mistake::missing_brace(statement));
        }
        self.block(statement, inner, !statement.has_block);
        self.nodes.close(node, self.nodes.end());
    }

    /// Keeps the name that a broken statement declares, and reads its block.
    fn salvage(&mut self, statement: &Statement<'a>, form: Option<&Form>) {
        let keyword = form.map_or("", |form| form.keyword);
        let name = statement
            .tokens
            .iter()
            .skip(1)
            .find(|token| token.is_value());
        let block = Place::opened_by(keyword).filter(|_| self.depth < MAX_BLOCK_DEPTH);
        let rule = match (block, keyword) {
            (Some((rule, _)), _) => rule,
            (None, "loss" | "score") => Rule::metric,
            (None, _) => return self.skip_block(),
        };
        let node = self.nodes.open(Some(rule), statement.span.start);
        if let Some(name) = name {
            self.nodes.leaf(Some(Rule::name), name.span());
        }
        match block {
            Some((_, inner)) => self.block(statement, inner, true),
            None => self.skip_block(),
        }
        self.nodes
            .close(node, self.nodes.end().max(statement.span.end));
    }

    /// Reads the block after `head`. One whose `{` is missing is known by its first statement.
    fn block(&mut self, head: &Statement<'a>, inner: Place, broken: bool) {
        let brace = self.next_token().filter(|_| head.has_block);
        self.nodes
            .leaf(Some(Rule::OPEN_BRACE), brace.map_or(head.span, Token::span));
        if broken {
            self.nodes.leaf(None, head.span);
        }
        let starts_inside = |next: Token| inner.form(next.text).is_some();
        if brace.is_some() {
            self.take_token();
        } else if inner.outer() == Some(Place::Top) && self.next_token().is_some_and(starts_inside)
        {
            self.unclosed += 1;
        } else {
            self.adrift = true;
            return;
        }

        let earlier = self.findings.len();
        self.depth += 1;
        let closing = self.statements(inner);
        self.depth -= 1;
        self.adrift |= self.findings.len() > earlier;
        if closing.is_none() || brace.is_none() {
            self.unclosed = self.unclosed.saturating_sub(1);
        }
        match (closing, brace) {
            (Some(closing), _) => self.nodes.leaf(Some(Rule::CLOSE_BRACE), closing.span()),
            (None, Some(brace)) => {
                let (end, next) = (self.nodes.end(), self.next_token());
                self.report(|| mistake::unclosed_block(head, brace, next));
                self.nodes.leaf(None, Span::new(end, end));
            }
            (None, None) => {}
        }
    }

    /// Passes over the next block, if one comes next.
    fn skip_block(&mut self) {
        if self.next_token().is_none_or(|next| next.text != "{") {
            return;
        }
        let mut depth = 0_usize;
        while let Some(token) = self.take_token() {
            depth += usize::from(token.text == "{");
            depth -= usize::from(token.text == "}");
            let next_declares = self.next_token().is_some_and(|next| {
                Place::Top.form(next.text).is_some() && self.rest.first().is_some_and(is_line_end)
            });
            if depth == 0 || (self.unclosed >= depth && next_declares) {
                break;
            }
        }
        self.unclosed = self.unclosed.saturating_sub(depth);
    }

    fn next_token(&self) -> Option<Token<'a>> {
        skip(self.rest, is_line_end).first().copied()
    }

    fn take_token(&mut self) -> Option<Token<'a>> {
        self.rest = skip(self.rest, is_line_end);
        self.rest.split_off_first().copied()
    }

    fn report(&mut self, finding: impl FnOnce() -> Diagnostic) {
        if self.findings.len() < MAX_REPORTED {
            self.findings.push(finding());
        }
    }
}

/// How many tokens the first statement has, up to its block if it has one.
fn statement_length(tokens: &[Token], place: Place) -> usize {
    let (mut length, mut brackets, mut last) = (0, 0_usize, None::<Token>);
    let mut rest = tokens;
    loop {
        let line = skip(rest, is_line_end);
        let Some((&token, after)) = line.split_first() else {
            return length;
        };
        if matches!(token.text, "{" | "}" | ";") {
            return length;
        }
        if line.len() < rest.len() {
            let unfinished = brackets > 0 || last.is_some_and(Token::is_infix);
            let resumes = !unfinished && resumes(tokens.split_at(length).0, line, place);
            if !(resumes || unfinished && !starts_statement(line, place)) {
                return length;
            }
        }
        match token.text {
            "(" | "[" => brackets += 1,
            ")" | "]" => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        (rest, last, length) = (after, Some(token), tokens.len() - after.len());
    }
}

/// Whether a line was meant as more of the statement before it.
fn resumes(statement: &[Token], line: &[Token], place: Place) -> bool {
    let keyword = statement.first().map_or("", |first| first.text);
    match line {
        [next, ..] if next.text == "where" => {
            place == Place::Top && matches!(keyword, "loss" | "score")
        }
        [next, split, ..] if next.text == "on" => {
            matches!(keyword, "require" | "report" | "select")
                && split.text != "inconclusive"
                && !statement.iter().any(|token| token.text == "on")
        }
        [next, ..] => next.is_infix() || next.is_clause(),
        [] => false,
    }
}

/// Whether a line starts with a keyword that cannot be a column of the same name.
fn starts_statement(line: &[Token], place: Place) -> bool {
    matches!(line, [first, second, ..]
        if place.reaches(first.text) && second.is_value() && !second.is_infix() && !second.is_clause())
}

fn is_line_end(token: &Token) -> bool {
    token.kind == Kind::LineEnd
}

fn skip<'a>(tokens: &'a [Token<'a>], skipped: impl Fn(&Token) -> bool) -> &'a [Token<'a>] {
    let count = tokens.iter().take_while(|token| skipped(token)).count();
    tokens.split_at(count).1
}
