//! Tests of the parser and the formatter.

mod formatting;
mod generator;
mod limits;
mod mistakes;
mod reading;

use super::parse;
use super::tree::{Declaration, ExprKind, Tree};

impl Tree {
    /// Everything in the declarations but their spans.
    pub fn meaning(&self) -> String {
        let debug = format!("{:?}", self.declarations);
        let mut pieces = debug.split("Span { start: ");
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| text + piece.split_once('}').unwrap().1)
    }
}

fn clean(text: &str) -> Tree {
    let (tree, findings) = parse(text);
    assert!(findings.is_empty(), "{text}\n{findings:#?}");
    tree
}

fn expression(text: &str) -> ExprKind {
    match clean(&format!("loss x = {text}"))
        .declarations
        .remove(0)
        .value
    {
        Declaration::Metric(metric) => metric.value.unwrap().value,
        other => panic!("{other:?}"),
    }
}
