//! Losses and scores.

use super::resolve::Resolver;
use super::types::Type;
use crate::diagnostic::Span;
use crate::stats::Range;
use crate::syntax::tree::{self, Expr, ExprKind, MetricKind, Name, Number, Spanned};

#[derive(Debug)]
pub struct Metric {
    pub name: String,
    pub span: Span,
    pub kind: MetricKind,
    pub scale: Scale,
    pub floor: Option<Number>,
    pub form: Form,
    pub filter: Option<Expr>,
    pub assisted: Option<Assisted>,
    pub broken: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Scale {
    YesNo,
    /// A bare column with no range, which can be bounded only if it holds yes/no values.
    Bare,
    Ranged(Range),
    Unbounded,
}

#[derive(Debug)]
pub enum Form {
    /// No expression: only `observed` can supply it.
    Count,
    Mean {
        value: Expr,
        aggregate: Aggregate,
        per_unit: bool,
    },
    F1 {
        predicted: Expr,
        actual: Expr,
    },
    MacroF1 {
        predicted: Expr,
        actual: Expr,
    },
    Auc {
        score: Expr,
        actual: Expr,
    },
}

/// How the repeats of a case become one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aggregate {
    Mean,
    All,
    Any,
}

#[derive(Debug)]
pub struct Assisted {
    pub judge: Expr,
    pub units: u64,
    pub span: Span,
}

impl Metric {
    /// The range that bounds may rely on.
    pub fn range(&self) -> Option<Range> {
        match self.scale {
            Scale::YesNo | Scale::Bare => Some(Range::UNIT),
            Scale::Ranged(range) => Some(range),
            Scale::Unbounded => None,
        }
    }

    pub fn is_yes_no(&self) -> bool {
        matches!(self.scale, Scale::YesNo | Scale::Bare)
    }

    pub fn is_loss(&self) -> bool {
        self.kind == MetricKind::Loss
    }

    pub fn keyword(&self) -> &'static str {
        if self.is_loss() { "loss" } else { "score" }
    }

    /// The name of the summary that the metric is, if it is not a mean.
    pub fn summary(&self) -> Option<&'static str> {
        match self.form {
            Form::Count | Form::Mean { .. } => None,
            Form::F1 { .. } => Some("f1"),
            Form::MacroF1 { .. } => Some("macro_f1"),
            Form::Auc { .. } => Some("auc"),
        }
    }

    /// Whether every case has a value whatever was predicted, so that two predictors can be paired.
    pub fn is_plain_mean(&self) -> bool {
        self.summary().is_none() && self.filter.is_none()
    }

    /// What the metric evaluates, apart from its `where` and its judge.
    pub fn operands(&self) -> Vec<&Expr> {
        match &self.form {
            Form::Count => Vec::new(),
            Form::Mean { value, .. } => vec![value],
            Form::F1 { predicted, actual } | Form::MacroF1 { predicted, actual } => {
                vec![predicted, actual]
            }
            Form::Auc { score, actual } => vec![score, actual],
        }
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.operands()
            .into_iter()
            .chain(&self.filter)
            .chain(self.assisted.as_ref().map(|each| &each.judge))
    }

    /// Everything that decides the metric's values, free of layout and of its name.
    pub fn meaning(&self) -> String {
        let form = match self.form {
            Form::Mean {
                aggregate: Aggregate::All,
                per_unit,
                ..
            } => ["all", "all per unit"][usize::from(per_unit)],
            Form::Mean {
                aggregate: Aggregate::Any,
                per_unit,
                ..
            } => ["any", "any per unit"][usize::from(per_unit)],
            _ => self.summary().unwrap_or("mean"),
        };
        let operands: Vec<_> = self
            .operands()
            .iter()
            .map(|operand| operand.value.to_string())
            .collect();
        let mut meaning = format!("{} {form}({})", self.keyword(), operands.join(", "));
        if let Scale::Ranged(Range { lo, hi }) = self.scale {
            meaning += &format!(" in {lo}..{hi}");
        }
        if let Some(filter) = &self.filter {
            meaning += &format!(" where {}", filter.value);
        }
        if let Some(Assisted { judge, units, .. }) = &self.assisted {
            meaning += &format!(" assisted by {} on {units} units", judge.value);
        }
        meaning
    }
}

impl Resolver<'_> {
    pub(super) fn broken_metric(&mut self, name: &Name) {
        self.plan.metrics.push(Metric {
            name: name.value.clone(),
            span: name.span,
            kind: MetricKind::Loss,
            scale: Scale::Unbounded,
            floor: None,
            form: Form::Count,
            filter: None,
            assisted: None,
            broken: true,
        });
    }

    pub(super) fn metric(&mut self, written: &tree::Metric) {
        let errors_before = self.errors.len();
        let (form, mut scale) = match &written.value {
            Some(value) => self.form(value, written.per_unit.is_some()),
            None => (Form::Count, Scale::YesNo),
        };
        if let Some((lo, hi)) = &written.range {
            scale = self.ranged(lo, hi, &form);
        }
        if let Some(filter) = &written.filter {
            self.expect(filter, Type::YesNo);
        }
        let assisted = written.assisted.as_ref().map(|Spanned { value, span }| {
            self.expect(
                &value.judge,
                if matches!(scale, Scale::YesNo | Scale::Bare) {
                    Type::YesNo
                } else {
                    Type::Number
                },
            );
            let units = self.whole(&value.units, 1, "the number of labelled units");
            Assisted {
                judge: value.judge.clone(),
                units,
                span: *span,
            }
        });
        let mut metric = Metric {
            name: written.name.value.clone(),
            span: written.name.span,
            kind: written.kind,
            scale,
            floor: written.floor.clone(),
            form,
            filter: written.filter.clone(),
            assisted,
            broken: false,
        };
        self.check_metric(&metric, written.per_unit);
        metric.broken = self.errors.len() > errors_before;
        self.plan.metrics.push(metric);
    }

    fn check_metric(&mut self, metric: &Metric, per_unit: Option<Span>) {
        let name = &metric.name;
        if let Some(span) = per_unit
            && !matches!(
                metric.form,
                Form::Mean {
                    aggregate: Aggregate::All | Aggregate::Any,
                    ..
                }
            )
        {
            let help =
                format!("remove `per unit`: the cases of a unit are already averaged for `{name}`");
            self.invalid(span, "`per unit` goes only with `all(…)` or `any(…)`", help);
        }
        if let (Some(floor), Some(range)) = (&metric.floor, metric.range())
            && !range.contains(floor.value)
        {
            let help = format!("give a floor from {} to {}", range.lo, range.hi);
            self.invalid(
                floor.span,
                format!("the floor is outside the range of `{name}`"),
                help,
            );
        }
        if let (Some(summary), true) = (metric.summary(), metric.is_loss()) {
            let message = format!("a higher `{summary}` is better, so `{name}` cannot be a loss");
            self.invalid(
                metric.span,
                message,
                format!("declare it as `score {name}`"),
            );
        }
    }

    fn ranged(&mut self, lo: &Number, hi: &Number, form: &Form) -> Scale {
        let (range, span) = (
            Range {
                lo: lo.value,
                hi: hi.value,
            },
            lo.span.to(hi.span),
        );
        let is_unit = (range.lo, range.hi) == (0.0, 1.0);
        if range.lo >= range.hi {
            self.invalid(
                span,
                "this range is empty",
                "put the lowest possible value first, as in `in 0..1`",
            );
        } else if range.lo.abs().max(range.hi.abs()) > 1e100 {
            self.invalid(
                span,
                "this range is too wide to bound anything",
                "clip the metric with `min(…)` to values that matter",
            );
        } else if !matches!(
            form,
            Form::Mean {
                aggregate: Aggregate::Mean,
                ..
            }
        ) {
            if !is_unit {
                self.invalid(
                    span,
                    "this metric always lies between 0 and 1",
                    "remove the range",
                );
            }
            return Scale::YesNo;
        }
        Scale::Ranged(range)
    }

    fn form(&mut self, value: &Expr, per_unit: bool) -> (Form, Scale) {
        let ExprKind::Call(name, arguments) = &value.value else {
            return self.mean(value, per_unit);
        };
        let takes: &[Type] = match name.value.as_str() {
            "all" | "any" => &[Type::YesNo],
            "f1" => &[Type::YesNo, Type::YesNo],
            "macro_f1" => &[Type::Cell, Type::Cell],
            "auc" => &[Type::Number, Type::YesNo],
            _ => return self.mean(value, per_unit),
        };
        for (argument, &wanted) in arguments.iter().zip(takes) {
            self.expect(argument, wanted);
        }
        let form = match (name.value.as_str(), arguments.as_slice()) {
            ("all", [value]) => Form::Mean {
                value: value.clone(),
                aggregate: Aggregate::All,
                per_unit,
            },
            ("any", [value]) => Form::Mean {
                value: value.clone(),
                aggregate: Aggregate::Any,
                per_unit,
            },
            ("f1", [predicted, actual]) => Form::F1 {
                predicted: predicted.clone(),
                actual: actual.clone(),
            },
            ("macro_f1", [predicted, actual]) => Form::MacroF1 {
                predicted: predicted.clone(),
                actual: actual.clone(),
            },
            ("auc", [score, actual]) => Form::Auc {
                score: score.clone(),
                actual: actual.clone(),
            },
            _ => {
                self.wrong_arity(name, takes.len(), arguments.len());
                Form::Count
            }
        };
        (form, Scale::YesNo)
    }

    fn mean(&mut self, value: &Expr, per_unit: bool) -> (Form, Scale) {
        let scale = match self.expect(value, Type::Number) {
            Type::YesNo => Scale::YesNo,
            Type::Cell => Scale::Bare,
            _ => Scale::Unbounded,
        };
        (
            Form::Mean {
                value: value.clone(),
                aggregate: Aggregate::Mean,
                per_unit,
            },
            scale,
        )
    }
}
