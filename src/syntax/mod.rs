//! Text to tree, with spans and comments; the formatter.

pub mod tree;
