//! Turns what the grammar matched into the tree.
//!
//! A method gives `None` for a piece that has a mistake in it, which has been reported.

mod expression;
mod literal;
mod statement;

pub use literal::unquote;

use super::grammar::{Node, Rule};
use super::tree::{
    Allow, Applied, Assisted, Block, DatasetStatement, Declaration, Metric, MetricKind, Name,
    Spanned,
};
use crate::diagnostic::Diagnostic;

pub fn declarations(plan: Node, findings: &mut Vec<Diagnostic>) -> Vec<Spanned<Declaration>> {
    let mut builder = Builder {
        declarations: Vec::new(),
        findings,
        mistakes: 0,
    };
    for node in plan.children() {
        builder.declare(node);
    }
    builder.declarations
}

struct Builder<'a> {
    declarations: Vec<Spanned<Declaration>>,
    findings: &'a mut Vec<Diagnostic>,
    /// How many statements have been left out so far.
    mistakes: usize,
}

impl Builder<'_> {
    fn declare(&mut self, node: Node) {
        if let Some(declaration) = self.declaration(node) {
            self.declarations.push(spanned(node, declaration));
        }
    }

    fn declaration(&mut self, node: Node) -> Option<Declaration> {
        let Some(rule) = node.rule() else {
            self.declare_salvaged(node);
            return None;
        };
        Some(match rule {
            Rule::dataset => Declaration::Dataset(self.dataset(node)),
            Rule::transform => Declaration::Transform(self.block(node, Self::step_statement)?),
            Rule::predictor => Declaration::Predictor(self.block(node, Self::step_statement)?),
            Rule::gate => Declaration::Gate(self.block(node, Self::gate_statement)?),
            Rule::metric => match self.metric(node) {
                Some(metric) => Declaration::Metric(Box::new(metric)),
                None => Declaration::BrokenMetric(first_name(node)?),
            },
            Rule::confidence => Declaration::Confidence {
                level: self.number(node.find(Rule::number)?)?,
                per_claim: node.has(Rule::PER),
            },
            Rule::report => {
                let Applied { metric, predictor } = applied(node.find(Rule::applied)?)?;
                Declaration::Report {
                    metric,
                    predictor,
                    splits: names(node),
                }
            }
            Rule::separate => Declaration::Separate {
                learned: first_name(node)?,
                held_out: name(node.after(Rule::FROM)?),
            },
            Rule::allow => Declaration::Allow(self.allow(node)?),
            // A split outside any dataset gets one whose name no plan can spell.
            Rule::split => {
                let split = self.block(node, Self::split_statement)?;
                Declaration::Dataset(Block {
                    name: spanned(node, format!("split {}", split.name.value)),
                    statements: vec![spanned(node, DatasetStatement::Split(split))],
                    broken: true,
                })
            }
            _ => return None,
        })
    }

    /// Declares the names in a mistake, wherever it stands.
    fn declare_salvaged(&mut self, mistake: Node) {
        for node in mistake.children() {
            self.declare(node);
        }
    }

    /// A dataset that lacks its name still declares its splits.
    fn dataset(&mut self, node: Node) -> Block<DatasetStatement> {
        let unnamed = || spanned(node, format!("dataset at {}", node.span().start));
        let name = first_name(node).unwrap_or_else(unnamed);
        self.named_block(name, node, Self::dataset_statement)
    }

    fn block<S>(
        &mut self,
        node: Node,
        build: fn(&mut Self, Node) -> Option<S>,
    ) -> Option<Block<S>> {
        Some(self.named_block(first_name(node)?, node, build))
    }

    fn named_block<S>(
        &mut self,
        name: Name,
        node: Node,
        build: fn(&mut Self, Node) -> Option<S>,
    ) -> Block<S> {
        let earlier = self.mistakes;
        let statements = self.statements(node, build);
        Block {
            name,
            statements,
            broken: self.mistakes > earlier,
        }
    }

    fn statements<S>(
        &mut self,
        block: Node,
        build: fn(&mut Self, Node) -> Option<S>,
    ) -> Vec<Spanned<S>> {
        let mut statements = Vec::new();
        for mut node in block.statements() {
            if node.rule().is_none() {
                self.mistakes += 1;
                match node.find(Rule::split) {
                    Some(split) if block.is(Rule::dataset) => node = split,
                    _ => {
                        self.declare_salvaged(node);
                        continue;
                    }
                }
            }
            match build(self, node) {
                Some(statement) => statements.push(spanned(node, statement)),
                None => self.mistakes += 1,
            }
        }
        statements
    }

    fn metric(&mut self, node: Node) -> Option<Metric> {
        Some(Metric {
            kind: match node.children().next()?.rule()? {
                Rule::LOSS => MetricKind::Loss,
                Rule::SCORE => MetricKind::Score,
                _ => return None,
            },
            name: first_name(node)?,
            range: self.optional(node.find(Rule::range), |this, range| {
                let low = this.number(range.after(Rule::IN)?)?;
                Some((low, this.number(range.after(Rule::DOTS)?)?))
            })?,
            floor: self.number_after(node, Rule::FLOOR)?,
            value: self.optional(node.after(Rule::ASSIGN), Self::expression)?,
            per_unit: node.find(Rule::per_unit).map(Node::span),
            filter: self.optional(node.find(Rule::filter), Self::filter)?,
            assisted: self.optional(node.find(Rule::assisted), |this, assisted| {
                let judge = this.expression(assisted.after(Rule::BY)?)?;
                let units = this.number(assisted.after(Rule::ON)?)?;
                Some(spanned(assisted, Assisted { judge, units }))
            })?,
        })
    }

    fn allow(&mut self, node: Node) -> Option<Allow> {
        Some(Allow {
            rule: name(node.find(Rule::rule_name)?),
            up_to: self.number_after(node, Rule::TO)?,
            reason: string(node.find(Rule::string)?),
        })
    }

    /// Builds a part that may be absent.
    fn optional<T>(
        &mut self,
        node: Option<Node>,
        build: impl FnOnce(&mut Self, Node) -> Option<T>,
    ) -> Option<Option<T>> {
        node.map_or(Some(None), |node| build(self, node).map(Some))
    }
}

fn spanned<T>(node: Node, value: T) -> Spanned<T> {
    Spanned {
        value,
        span: node.span(),
    }
}

/// A salvaged name may have been written in quotes.
fn name(node: Node) -> Name {
    spanned(node, node.text().trim_matches(['"', '`']).into())
}

fn first_name(node: Node) -> Option<Name> {
    node.find(Rule::name).map(name)
}

fn names(node: Node) -> Vec<Name> {
    node.all(Rule::name).map(name).collect()
}

fn string(node: Node) -> Spanned<String> {
    spanned(node, unquote(node.text()))
}

fn applied(node: Node) -> Option<Applied> {
    Some(Applied {
        metric: first_name(node)?,
        predictor: name(node.after(Rule::OPEN_PAREN)?),
    })
}
