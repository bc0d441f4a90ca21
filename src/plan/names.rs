//! Declared names, and the references to them.

use super::Declared;
use crate::diagnostic::wording::{listed, nearest};
use crate::diagnostic::{Diagnostic, Rule};
use crate::syntax::tree::Name;
use hashbrown::HashMap;

/// Suggestions cost a pass over all names, so a plan full of slips gets only this many.
const SUGGESTIONS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Dataset,
    Split,
    /// A predictor or a transform.
    Step,
    Metric,
    Gate,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Dataset => "dataset",
            Self::Split => "split",
            Self::Step => "predictor or transform",
            Self::Metric => "loss or score",
            Self::Gate => "gate",
        }
    }

    fn declaration(self, name: &str) -> String {
        match self {
            Self::Split => format!("`split {name}` inside a dataset"),
            Self::Metric => format!("`loss {name} = …` or `score {name} = …`"),
            _ => format!("`predictor {name} {{ … }}`"),
        }
    }
}

#[derive(Default)]
pub struct Names {
    pub declared: Vec<Declared>,
    positions: HashMap<(Kind, String), usize>,
    slips: usize,
}

impl Names {
    /// Declares the entry at `index`. The first of two equal names stands.
    pub fn declare(
        &mut self,
        kind: Kind,
        name: &Name,
        index: usize,
    ) -> Result<(), Box<Diagnostic>> {
        let key = (kind, name.value.clone());
        if let Some(&first) = self.positions.get(&key) {
            let message = format!("there is already a {} called `{}`", kind.noun(), name.value);
            let scope = if kind == Kind::Split {
                "; split names are unique across datasets"
            } else {
                ""
            };
            return Err(Box::new(
                Diagnostic::new(Rule::DuplicateName, name.span, message)
                    .here("declared again here")
                    .label(self.declared[first].span, "first declared here")
                    .help(format!("rename or remove one `{}`{scope}", name.value)),
            ));
        }
        self.positions.insert(key, self.declared.len());
        let (name, span) = (name.value.clone(), name.span);
        self.declared.push(Declared {
            kind,
            name,
            span,
            index,
            references: Vec::new(),
        });
        Ok(())
    }

    pub fn refer(&mut self, kind: Kind, name: &Name) -> Result<usize, Box<Diagnostic>> {
        let Some(&position) = self.positions.get(&(kind, name.value.clone())) else {
            let message = format!("no {} is called `{}`", kind.noun(), name.value);
            let unknown =
                Diagnostic::new(Rule::UnknownName, name.span, message).here("not declared");
            return Err(Box::new(unknown.help(self.suggestion(kind, &name.value))));
        };
        self.declared[position].references.push(name.span);
        Ok(self.declared[position].index)
    }

    fn suggestion(&mut self, kind: Kind, name: &str) -> String {
        let declare = format!("declare it with {}", kind.declaration(name));
        self.slips += 1;
        if self.slips > SUGGESTIONS {
            return declare;
        }
        let known = || {
            self.declared
                .iter()
                .filter(|each| each.kind == kind)
                .map(|each| each.name.as_str())
        };
        match nearest(name, known()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if known().next().is_none() => declare,
            None => format!("the plan has {}; use one, or {declare}", listed(known())),
        }
    }
}
