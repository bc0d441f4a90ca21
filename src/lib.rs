//! Audits ML and LLM evaluations.
#![allow(dead_code, unused_imports)]

mod data;
mod diagnostic;
mod measure;
mod pipeline;
mod plan;
pub mod stats;
mod syntax;
mod verdict;

pub use diagnostic::{Diagnostic, Example, Excerpt, Label, Rule, Severity, Span};
pub use measure::Worklist;
pub use pipeline::{
    BoundaryDesign, Design, Input, Job, Leak, LessonDesign, Look, Outcome, SplitDesign, Status,
    StepDesign,
};
pub use plan::BudgetMode;
pub use verdict::{Assistance, Claim, Figures, Pairing, Price, Prospect, Requirement, Verdict};
