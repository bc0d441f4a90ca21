//! The formatter. It writes a plan's tokens in order, and changes only what lies between them.

use super::grammar::{Node, Rule};
use super::scan::{self, BYTE_ORDER_MARK, Kind, is_line_end};

const INDENT: &str = "  ";

pub fn lay_out(plan: Node, source: &str) -> String {
    let line_end = scan::tokens(source).find(|token| token.kind == Kind::LineEnd);
    let mut writer = Writer {
        source,
        line_end: line_end.map_or("\n", |token| token.text),
        output: String::with_capacity(source.len()),
        read: 0,
        blocks: 0,
        brackets: 0,
        next: Join::FirstLine,
    };
    for declaration in plan.children() {
        writer.node(declaration);
        writer.next = Join::Line;
    }
    writer.gap(source.len(), Join::LastLine, 0);
    if source.starts_with(BYTE_ORDER_MARK) {
        writer.output.insert_str(0, BYTE_ORDER_MARK);
    }
    writer.output
}

/// How a token follows the one before it.
#[derive(Clone, Copy, PartialEq)]
enum Join {
    /// With this text between them, unless the author broke the line there.
    With(&'static str),
    /// On the same line, unless a comment is in the way.
    OpeningBrace,
    /// On a new line, which is the first of its block.
    FirstLine,
    /// On a new line, after a blank one if the author left any.
    Line,
    /// On a new line, which ends its block.
    LastLine,
}

struct Writer<'a> {
    source: &'a str,
    line_end: &'a str,
    output: String,
    /// Where the last token ends in the source.
    read: usize,
    blocks: usize,
    brackets: usize,
    next: Join,
}

impl Writer<'_> {
    fn node(&mut self, node: Node) {
        let mut children = node.children().peekable();
        if node.is(Rule::column) || children.peek().is_none() {
            return self.token(node);
        }
        for child in children {
            let in_range = child.is(Rule::DOTS) && node.is(Rule::range);
            let touches_last = match child.rule() {
                Some(Rule::OPEN_BRACE) => return self.block(node, child),
                Some(Rule::OPEN_PAREN) => !node.is(Rule::group),
                Some(Rule::COMMA | Rule::CLOSE_PAREN | Rule::CLOSE_BRACKET) => true,
                _ => in_range,
            };
            if touches_last {
                self.next = Join::With("");
            }
            self.node(child);
            let is_sign = child.is(Rule::MINUS) && node.is(Rule::negation);
            if is_sign || in_range || child.is(Rule::OPEN_PAREN) || child.is(Rule::OPEN_BRACKET) {
                self.next = Join::With("");
            }
        }
    }

    fn block(&mut self, block: Node, opening: Node) {
        let inside = self.source.get(opening.span().end..block.span().end);
        let (first, later, last) = match inside {
            Some(inside) if inside.contains(is_line_end) => {
                (Join::FirstLine, Join::Line, Join::LastLine)
            }
            _ if block.statements().next().is_none() => {
                (Join::With(""), Join::With(""), Join::With(""))
            }
            _ => (Join::With(" "), Join::With("; "), Join::With(" ")),
        };
        self.next = Join::OpeningBrace;
        self.token(opening);
        self.blocks += 1;
        self.next = first;
        for statement in block.statements() {
            self.node(statement);
            self.next = later;
        }
        self.blocks -= 1;
        self.next = last;
        if let Some(closing) = block.find(Rule::CLOSE_BRACE) {
            self.token(closing);
        }
    }

    fn token(&mut self, token: Node) {
        let closes = token.is(Rule::CLOSE_PAREN) || token.is(Rule::CLOSE_BRACKET);
        let join = std::mem::replace(&mut self.next, Join::With(" "));
        let extra = match join {
            Join::With(_) if closes => self.brackets.saturating_sub(1),
            Join::With(_) => self.brackets.max(1),
            _ => 0,
        };
        let inner = usize::from(closes || join == Join::LastLine);
        let indent = self.blocks + extra;
        if self.gap(token.span().start, join, indent + inner) {
            self.output += &INDENT.repeat(indent);
        }
        self.output += token.text();
        self.read = token.span().end;
        self.brackets += usize::from(token.is(Rule::OPEN_PAREN) || token.is(Rule::OPEN_BRACKET));
        self.brackets -= usize::from(closes);
    }

    /// Writes the comments and line ends up to `end`, and says whether a new line was started.
    fn gap(&mut self, end: usize, join: Join, comment_indent: usize) -> bool {
        let gap = self.source.get(self.read..end).unwrap_or_default();
        let between_statements = matches!(join, Join::FirstLine | Join::Line | Join::LastLine);
        let mut keeps_blank = between_statements && !self.output.ends_with('{');
        let (mut line_ends, mut previous_end, mut commented) = (0, 0, false);
        for token in scan::tokens(gap) {
            match token.kind {
                Kind::LineEnd => line_ends += 1,
                Kind::Comment => {
                    if line_ends == 0 && !self.output.is_empty() {
                        // Authors line their trailing comments up, so the distance is theirs.
                        let distance = gap.get(previous_end..token.start).unwrap_or_default();
                        self.output += &" ".repeat(distance.chars().count().max(1));
                    } else {
                        self.end_line(keeps_blank && line_ends > 1);
                        self.output += &INDENT.repeat(comment_indent);
                        keeps_blank = between_statements;
                    }
                    self.output += token.text.trim_end();
                    (line_ends, commented) = (0, true);
                }
                _ => {}
            }
            previous_end = token.end();
        }
        match join {
            Join::With(text) if line_ends == 0 => self.output += text,
            Join::OpeningBrace if !commented => self.output += " ",
            _ => {
                self.end_line(keeps_blank && line_ends > 1 && join != Join::LastLine);
                return true;
            }
        }
        false
    }

    fn end_line(&mut self, blank_follows: bool) {
        if !self.output.is_empty() {
            self.output += &self.line_end.repeat(1 + usize::from(blank_follows));
        }
    }
}
