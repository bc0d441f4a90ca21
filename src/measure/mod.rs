//! Rows to facts.

mod text;
