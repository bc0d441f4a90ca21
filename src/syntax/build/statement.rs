//! The statements inside blocks.

use super::expression::comparison;
use super::{Builder, applied, first_name, name, names, spanned, string};
use crate::syntax::grammar::{Node, Rule};
use crate::syntax::tree::{
    Calendar, Class, DatasetStatement, FilePattern, GateStatement, Grouping, Looks, Require,
    ResultsStatement, Role, SplitStatement, StepStatement, Using,
};

impl Builder<'_> {
    pub(super) fn dataset_statement(&mut self, node: Node) -> Option<DatasetStatement> {
        Some(match node.rule()? {
            Rule::split => DatasetStatement::Split(self.block(node, Self::split_statement)?),
            Rule::population => {
                DatasetStatement::Population(string(node.find(Rule::string)?).value)
            }
            Rule::label => DatasetStatement::Label(self.first_column(node)?),
            Rule::hindsight => DatasetStatement::Hindsight(self.columns(node)?),
            Rule::divided => DatasetStatement::Divided {
                by_unit: node.has(Rule::UNIT),
                by_time: node.has(Rule::TIME),
            },
            Rule::allow => DatasetStatement::Allow(self.allow(node)?),
            _ => DatasetStatement::Role(self.role(node)?),
        })
    }

    pub(super) fn split_statement(&mut self, node: Node) -> Option<SplitStatement> {
        Some(match node.rule()? {
            Rule::filter => SplitStatement::Where(self.filter(node)?),
            Rule::period => {
                let from = node.after(Rule::PERIOD).filter(|next| next.is(Rule::date));
                let from = self.optional(from, Self::date);
                let until = self.optional(node.after(Rule::DOTS), Self::date)?;
                SplitStatement::Period { from: from?, until }
            }
            Rule::size => SplitStatement::Size {
                cases: self.number(node.after(Rule::SIZE)?)?,
                units: self.number_after(node, Rule::IN)?,
            },
            Rule::exclude => SplitStatement::ExcludeLeaked,
            Rule::looks => SplitStatement::Looks(match self.numbers(node)?.pop() {
                None => Looks::Unlimited,
                Some(count) if node.has(Rule::UNTIL) => Looks::UntilPass(count),
                Some(count) if node.has(Rule::ADAPTIVE) => Looks::Adaptive(count),
                Some(count) => Looks::Fixed(count),
            }),
            _ => SplitStatement::Role(self.role(node)?),
        })
    }

    fn role(&mut self, node: Node) -> Option<Role> {
        Some(match node.rule()? {
            Rule::file => Role::File(patterns(node)?),
            Rule::labels => Role::Labels(patterns(node)?),
            Rule::id => Role::Id {
                columns: self.columns(node)?,
                per_split: node.has(Rule::PER),
            },
            Rule::unit => Role::Unit {
                grouping: self.grouping(node)?,
                weighted_up_to: self.number_after(node, Rule::TO)?,
            },
            Rule::time => Role::Time {
                column: self.first_column(node)?,
                format: node.find(Rule::string).map(string),
                gap: self.optional(node.find(Rule::duration), Self::duration)?,
            },
            Rule::text => Role::Text {
                columns: self.columns(node)?,
                similarity: self.number_after(node, Rule::SIMILARITY)?,
            },
            _ => return None,
        })
    }

    pub(super) fn step_statement(&mut self, node: Node) -> Option<StepStatement> {
        Some(match node.rule()? {
            Rule::uses => StepStatement::Uses(names(node)),
            Rule::fit => StepStatement::Fit(names(node)),
            Rule::tune => StepStatement::Tune(names(node)),
            Rule::cross_fit => StepStatement::CrossFit {
                split: first_name(node)?,
                folds: self.grouping(node)?,
                rolling: node.has(Rule::ROLLING),
            },
            Rule::select => StepStatement::Select {
                among: (!node.has(Rule::ALL)).then_some(self.numbers(node)?),
                split: first_name(node)?,
                by: node.after(Rule::BY).map(name),
            },
            Rule::features => StepStatement::Features(self.columns(node)?),
            Rule::class => {
                let mut numbers = self.numbers(node)?;
                StepStatement::Class(match node.after(Rule::CLASS)?.rule()? {
                    Rule::FINITE => Class::Finite(numbers),
                    Rule::VC => Class::Vc(numbers.pop()?),
                    Rule::HALFSPACES => Class::Halfspaces(numbers.pop()?),
                    Rule::HOMOGENEOUS_HALFSPACES => Class::HomogeneousHalfspaces(numbers.pop()?),
                    _ => Class::Thresholds,
                })
            }
            Rule::results => StepStatement::Results {
                splits: names(node),
                files: patterns(node)?,
                options: self.statements(node, Self::results_statement),
            },
            Rule::observed => StepStatement::Observed {
                metric: first_name(node)?,
                split: name(node.after(Rule::ON)?),
                count: self.number(node.find(Rule::number)?)?,
                of: self.number(node.after(Rule::OF)?)?,
            },
            _ => return None,
        })
    }

    fn results_statement(&mut self, node: Node) -> Option<ResultsStatement> {
        Some(match node.rule()? {
            Rule::results_id => ResultsStatement::Id(self.columns(node)?),
            Rule::row_order => ResultsStatement::ByRowOrder,
            Rule::filter => ResultsStatement::Where(self.filter(node)?),
            Rule::repeat => ResultsStatement::Repeat(self.first_column(node)?),
            Rule::candidate => ResultsStatement::Candidate {
                column: self.first_column(node)?,
                named: node.find(Rule::string).map(string),
            },
            Rule::labels => ResultsStatement::Labels(patterns(node)?),
            Rule::missing => ResultsStatement::MissingWorst,
            _ => return None,
        })
    }

    pub(super) fn gate_statement(&mut self, node: Node) -> Option<GateStatement> {
        Some(match node.rule()? {
            Rule::require => GateStatement::Require(Box::new(Require {
                sample: node.has(Rule::SAMPLE),
                subject: applied(node.find(Rule::applied)?)?,
                baseline: node.after(Rule::MINUS).and_then(applied),
                operator: node
                    .children()
                    .find_map(|child| Some(spanned(child, comparison(child)?)))?,
                threshold: self.number(node.find(Rule::number)?)?,
                split: first_name(node)?,
            })),
            Rule::inconclusive => GateStatement::OnInconclusiveWarn,
            Rule::filter => GateStatement::Where(self.filter(node)?),
            Rule::for_each => {
                let listed = node
                    .children()
                    .skip_while(|child| !child.is(Rule::IN))
                    .skip(2);
                let values = listed.filter_map(|value| match value.rule()? {
                    Rule::COMMA | Rule::CLOSE_BRACKET => None,
                    Rule::string => Some(string(value)),
                    _ => Some(name(value)),
                });
                GateStatement::ForEach {
                    column: self.first_column(node)?,
                    values: node.has(Rule::IN).then(|| values.collect()),
                }
            }
            Rule::using => GateStatement::Using(match node.children().last()?.rule()? {
                Rule::HOEFFDING => Using::Hoeffding,
                Rule::ONE_SIDED => Using::HoeffdingOneSided,
                Rule::RADEMACHER => Using::Rademacher,
                _ => Using::Exact,
            }),
            Rule::expect => {
                let share = self.number_after(node, Rule::ON)?;
                GateStatement::Expect {
                    value: self.number(node.after(Rule::EXPECT)?)?,
                    sd: self.number_after(node, Rule::SD)?,
                    differing: share.clone().filter(|_| node.has(Rule::DIFFERING)),
                    agreement: share.filter(|_| node.has(Rule::AGREEING)),
                    power: self.number_after(node, Rule::POWER)?,
                }
            }
            Rule::allow => GateStatement::Allow(self.allow(node)?),
            _ => return None,
        })
    }

    fn grouping(&mut self, statement: Node) -> Option<Grouping> {
        let node = statement.find(Rule::grouping)?;
        Some(Grouping {
            column: self.first_column(node)?,
            calendar: match node.children().next()?.rule()? {
                Rule::DAY => Some(Calendar::Day),
                Rule::WEEK => Some(Calendar::Week),
                Rule::MONTH => Some(Calendar::Month),
                _ => None,
            },
        })
    }
}

fn patterns(statement: Node) -> Option<Vec<FilePattern>> {
    let pattern = |node: Node| {
        Some(FilePattern {
            pattern: string(node.find(Rule::string)?).value,
            latest: node.has(Rule::LATEST),
            span: node.span(),
        })
    };
    statement.all(Rule::pattern).map(pattern).collect()
}
