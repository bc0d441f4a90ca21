//! Finds held-out texts that recur in a stream of learned-from texts.
