//! Text to tree, with spans and comments; the formatter.

#![allow(unused_imports)]

mod build;
mod form;
mod grammar;
mod layout;
mod limit;
mod mistake;
mod recover;
mod scan;
mod spell;
pub mod tree;

#[cfg(test)]
mod tests;

pub use form::{Form, statements_at};
pub use limit::MAX_PLAN_BYTES;
pub use spell::{spell_duration, spell_instant, string_literal};

use crate::diagnostic::Diagnostic;
use grammar::{Nodes, Rule};
use scan::{Kind, Token};
use tree::Tree;

/// More findings than this help nobody.
const MAX_REPORTED: usize = 100;

/// Reads a plan. Whatever parses is in the tree, even if there are findings.
pub fn parse(text: &str) -> (Tree, Vec<Diagnostic>) {
    let (_, tree, findings) = read(text);
    (tree, findings)
}

/// Lays a plan out in the standard way, or says why it does not parse.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    let (nodes, _, findings) = read(text);
    match nodes.root(text) {
        Some(plan) if findings.is_empty() => Ok(layout::lay_out(plan, text)),
        _ => Err(findings),
    }
}

fn read(text: &str) -> (Nodes, Tree, Vec<Diagnostic>) {
    let refuse = |finding| (Nodes::default(), Tree::default(), vec![finding]);
    if let Some(finding) = limit::oversized(text) {
        return refuse(finding);
    }
    let (mut tokens, mut comments) = (Vec::<Token>::with_capacity(text.len() / 4), Vec::new());
    for token in scan::tokens(text) {
        match token.kind {
            Kind::Comment => comments.push(token.span()),
            _ => tokens.push(token),
        }
    }
    if let Some(finding) = limit::too_deep(&tokens) {
        return refuse(finding);
    }

    let mut nodes = Nodes::default();
    let mut findings = match nodes.parse(Rule::plan, text, 0) {
        Ok(()) => Vec::new(),
        Err(failure) => recover::read_in_pieces(text, &tokens, &failure, &mut nodes),
    };
    let declarations = nodes
        .root(text)
        .map(|plan| build::declarations(plan, &mut findings))
        .unwrap_or_default();
    findings.sort_by_key(|finding| finding.span);
    findings.truncate(MAX_REPORTED);
    let tree = Tree {
        declarations,
        comments,
    };
    (nodes, tree, findings)
}
