//! Files to rows: one reader per format behind one interface.
