//! Walks the tree: declares every name, then resolves each declaration.

use super::names::{Kind, Names};
use super::{Plan, Scope, Waiver, lineage};
use crate::diagnostic::wording::nearest;
use crate::diagnostic::{Diagnostic, Rule, Span};
use crate::syntax::tree::{Allow, DatasetStatement, Declaration, Name, Number, Spanned, Tree};
use hashbrown::HashMap;

const DEFAULT_DELTA: f64 = 0.05;
/// Above this, whole numbers are no longer exact in a float.
const LARGEST_COUNT: f64 = 1e15;

/// Parses and resolves a plan. Whatever is broken is reported and left out.
pub fn read(text: &str) -> (Plan, Vec<Diagnostic>) {
    let (tree, errors) = crate::syntax::parse(text);
    let plan = Plan {
        delta: DEFAULT_DELTA,
        ..Plan::default()
    };
    let mut resolver = Resolver {
        text,
        plan,
        errors,
        names: Names::default(),
        separations: Vec::new(),
    };
    resolver.declare_names(&tree);
    resolver.definitions(&tree);
    resolver.measurements(&tree);
    let Resolver {
        mut plan,
        mut errors,
        names,
        separations,
        ..
    } = resolver;
    plan.declared = names.declared;
    lineage::trace(&mut plan, &separations, &mut errors);
    plan.broken = !errors.is_empty();
    (plan, errors)
}

pub(super) struct Resolver<'a> {
    text: &'a str,
    pub plan: Plan,
    pub errors: Vec<Diagnostic>,
    names: Names,
    separations: Vec<Spanned<(usize, usize)>>,
}

/// The statements seen so far in one block, among those allowed once.
pub(super) type Seen = HashMap<String, Span>;

impl Resolver<'_> {
    fn declare_names(&mut self, tree: &Tree) {
        let mut counts = HashMap::<Kind, usize>::new();
        let mut declare = |kind, name: &Name| {
            let count = counts.entry(kind).or_default();
            self.errors.extend(
                self.names
                    .declare(kind, name, *count)
                    .err()
                    .map(|error| *error),
            );
            *count += 1;
        };
        for declaration in &tree.declarations {
            match &declaration.value {
                Declaration::Dataset(block) => {
                    declare(Kind::Dataset, &block.name);
                    for statement in &block.statements {
                        if let DatasetStatement::Split(split) = &statement.value {
                            declare(Kind::Split, &split.name);
                        }
                    }
                }
                Declaration::Transform(block) | Declaration::Predictor(block) => {
                    declare(Kind::Step, &block.name)
                }
                Declaration::Metric(metric) => declare(Kind::Metric, &metric.name),
                Declaration::BrokenMetric(name) => declare(Kind::Metric, name),
                Declaration::Gate(block) => declare(Kind::Gate, &block.name),
                _ => {}
            }
        }
    }

    fn definitions(&mut self, tree: &Tree) {
        let mut seen = Seen::new();
        for declaration in &tree.declarations {
            match &declaration.value {
                Declaration::Confidence { level, per_claim } => {
                    self.once(&mut seen, "confidence", declaration.span);
                    self.confidence(level, *per_claim);
                }
                Declaration::Dataset(block) => self.dataset(block),
                Declaration::Metric(metric) => self.metric(metric),
                Declaration::BrokenMetric(name) => self.broken_metric(name),
                Declaration::Allow(allow) => self.waiver(allow, Scope::Plan, declaration.span),
                _ => {}
            }
        }
        for declaration in &tree.declarations {
            match &declaration.value {
                Declaration::Transform(block) => self.step(block, false),
                Declaration::Predictor(block) => self.step(block, true),
                _ => {}
            }
        }
    }

    fn measurements(&mut self, tree: &Tree) {
        for declaration in &tree.declarations {
            let span = declaration.span;
            match &declaration.value {
                Declaration::Gate(block) => self.gate(block),
                Declaration::Report {
                    metric,
                    predictor,
                    splits,
                } => self.report(metric, predictor, splits, span),
                Declaration::Separate { learned, held_out } => {
                    self.separation(learned, held_out, span)
                }
                _ => {}
            }
        }
    }

    fn confidence(&mut self, level: &Number, per_claim: bool) {
        self.plan.per_claim = per_claim;
        if level.value > 0.5 && level.value < 1.0 {
            // Rounding undoes the error of the subtraction: 1 − 0.95 is not 0.05 in floats.
            self.plan.delta = ((1.0 - level.value) * 1e15).round().max(0.1) / 1e15;
        } else {
            let help = match level.value > 50.0 && level.value < 100.0 {
                true => format!("add the percent sign: `confidence {}%`", level.value),
                false => "write `confidence 95%`, or `confidence 99%` to be stricter".into(),
            };
            self.invalid(
                level.span,
                "confidence must be above 50% and below 100%",
                help,
            );
        }
    }

    fn separation(&mut self, learned: &Name, held_out: &Name, span: Span) {
        match (
            self.refer(Kind::Split, learned),
            self.refer(Kind::Split, held_out),
        ) {
            (Some(first), Some(second)) if first == second => {
                let message = format!("`{}` cannot be separate from itself", learned.value);
                self.invalid(
                    span,
                    message,
                    "name the learned-from split first and the held-out split second",
                );
            }
            (Some(first), Some(second)) => self.separations.push(Spanned {
                value: (first, second),
                span,
            }),
            _ => {}
        }
    }

    pub fn waiver(&mut self, allow: &Allow, scope: Scope, span: Span) {
        let name = &allow.rule.value;
        let up_to = allow
            .up_to
            .as_ref()
            .map(|limit| self.whole(limit, 0, "the limit of a waiver"));
        let Some(rule) = Rule::named(name) else {
            let help = match nearest(name, Rule::ALL.iter().map(|rule| rule.name())) {
                Some(near) => format!("did you mean `{near}`?"),
                None => {
                    "use the name that heads the finding; `heldout explain` lists them all".into()
                }
            };
            let unknown = Diagnostic::new(
                Rule::UnknownName,
                allow.rule.span,
                format!("no rule is called `{name}`"),
            );
            return self.errors.push(unknown.here("not a rule").help(help));
        };
        if !rule.is_waivable() {
            let help =
                format!("remove this line and mend the cause; `heldout explain {name}` shows how");
            self.invalid(
                allow.rule.span,
                format!("`{name}` cannot be waived: no verdict holds despite it"),
                help,
            );
        } else if allow.reason.value.trim().is_empty() {
            let help = format!("say between the quotes why `{name}` does no harm here");
            self.invalid(
                allow.reason.span,
                "a waiver needs a reason, which every report quotes",
                help,
            );
        } else {
            self.plan.waivers.push(Waiver {
                rule,
                up_to,
                reason: allow.reason.value.clone(),
                scope,
                span,
            });
        }
    }

    pub fn refer(&mut self, kind: Kind, name: &Name) -> Option<usize> {
        self.names
            .refer(kind, name)
            .map_err(|error| self.errors.push(*error))
            .ok()
    }

    /// The plan's own spelling of a part.
    pub fn spelled(&self, span: Span) -> String {
        self.text
            .get(span.start..span.end)
            .unwrap_or_default()
            .into()
    }

    pub fn invalid(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.errors
            .push(Diagnostic::new(Rule::InvalidValue, span, message).help(help));
    }

    /// Reports a statement that may be given only once, if it was given before.
    pub fn once(&mut self, seen: &mut Seen, statement: &str, span: Span) {
        let first = *seen.entry_ref(statement).or_insert(span);
        if first != span {
            self.errors.push(
                Diagnostic::new(
                    Rule::DuplicateName,
                    span,
                    format!("`{statement}` is given twice"),
                )
                .here("given again here")
                .label(first, "first given here")
                .help(format!(
                    "keep one `{statement}`, and merge the other into it or remove it"
                )),
            );
        }
    }

    pub fn whole(&mut self, number: &Number, least: u64, what: &str) -> u64 {
        if number.value.fract() != 0.0 || !(least as f64..=LARGEST_COUNT).contains(&number.value) {
            let help = format!(
                "replace `{}` with a whole number from {least} to 1e15",
                self.spelled(number.span)
            );
            self.invalid(
                number.span,
                format!("{what} must be a whole number, at least {least}"),
                help,
            );
            return least;
        }
        number.value as u64
    }

    /// The size of a search or a class, which may be far too large for an integer.
    pub fn product(&mut self, factors: &[Number], what: &str) -> f64 {
        let mut product = 1.0;
        for factor in factors {
            product *= if factor.value > LARGEST_COUNT {
                factor.value
            } else {
                self.whole(factor, 1, what) as f64
            };
            if product.is_infinite() {
                let help = "no number of cases pays for that many candidates; measure the winner on a fresh split";
                self.invalid(factor.span, format!("{what} is above 1e308"), help);
                return 1.0;
            }
        }
        product
    }

    /// Checks that a number lies above 0 and at most at 1.
    pub fn share(&mut self, number: &Number, what: &str) -> f64 {
        if number.value <= 0.0 || number.value > 1.0 {
            self.invalid(
                number.span,
                format!("{what} must be above 0 and at most 1"),
                "write a share such as `0.8` or `80%`",
            );
        }
        number.value
    }
}
