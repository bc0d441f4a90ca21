//! Rows to facts: what crosses each boundary, and each claim's unit values.

mod assemble;
mod boundary;
mod cases;
mod cells;
mod choose;
mod draw;
mod eval;
mod facts;
mod fingerprint;
mod folds;
mod grade;
mod held_out;
mod keys;
mod labels;
mod leaks;
mod load;
mod measurement;
mod progress;
mod question;
mod reader;
mod results;
mod table;
mod text;
mod units;
mod value;
mod view;
mod worklist;

pub use facts::{
    Across, Between, Counts, Duplicates, EXAMPLES, Fact, Facts, Found, Gap, Lacking, Measured,
    Obstacle, Pool, Slice,
};
pub use fingerprint::{Asked, ResultsPrint, SplitPrint, combined};
pub use labels::FORMULA_STARTS;
pub use progress::{Observer, Progress};
pub use value::Need;
pub use worklist::Worklist;

use crate::plan::Plan;
use crate::syntax::tree::Column;
use std::path::Path;

pub struct Context<'a> {
    pub plan: &'a Plan,
    /// The folder that the plan's paths are relative to.
    pub folder: &'a Path,
    pub stage: Stage,
    pub progress: Progress<'a>,
    /// Whether a leak lists every case, and not only a few.
    pub quote_all_leaks: bool,
    /// Further columns that a grader is shown.
    pub shown: &'a [Column],
    /// The measurements that the plan alone rules out.
    pub refused: &'a [bool],
}

/// How far the data is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// The splits' own files, and no results.
    Audit,
    Run,
    /// As far as it takes to tell which cases need a label.
    Label,
}

/// The facts that ended a reading.
type Stopped = Vec<Fact>;

/// Reads what the plan names, and measures each claim that can be.
pub fn measure(context: &Context<'_>) -> Facts {
    let mut facts = Facts {
        verified: vec![None; context.plan.boundaries.len()],
        ..Facts::default()
    };
    let mut splits = load::load(context, &mut facts);
    for split in &mut splits {
        split.hold_boundaries(context, &mut facts);
    }
    if context.stage != Stage::Audit {
        choose::choose(context, &splits, &mut facts);
    }
    for split in &mut splits {
        split.hold_folds(context, &mut facts);
        split.take_stock(context, &mut facts);
    }
    match context.stage {
        Stage::Audit => {}
        Stage::Run => measurement::measure_all(context, &splits, &mut facts),
        Stage::Label => worklist::list(context, &splits, &mut facts),
    }
    facts.inputs = context.progress.files();
    facts
}
