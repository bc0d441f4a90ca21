//! Numbers to bounds: no plans, no files.
