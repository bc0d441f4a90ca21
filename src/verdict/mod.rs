//! Unit values, levels and findings to verdicts.

mod claim;

pub use claim::{Assistance, Claim, Figures, Pairing, Price, Prospect, Requirement, Verdict};
