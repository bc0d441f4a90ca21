//! Audits ML and LLM evaluations.
#![allow(dead_code)]

mod diagnostic;

pub mod stats;

mod syntax;

mod data;

mod measure;
