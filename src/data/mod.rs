//! Files to rows: one reader per format behind one interface.

mod batch;
mod cell;
mod csv;
mod error;
mod files;
mod format;
mod harness;
mod in_order;
mod json;
mod key;
pub mod limits;
mod names;
mod number;
mod parquet;
mod reader;
mod source;
mod text_stream;
mod time;

#[allow(unused_imports)]
pub use self::{
    batch::{Batch, Place},
    cell::Cell,
    error::ReadError,
    files::SourceFile,
    format::Harness,
    key::Key,
    number::Reading,
    reader::{Field, Unfinished, Wanted},
    source::{Scanned, Source},
    time::{Time, TimeError, calendar_start},
};
