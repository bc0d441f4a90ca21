//! Check, audit and run: the face of the library.

mod outcome;

pub use outcome::{
    BoundaryDesign, Design, Input, Job, Leak, LessonDesign, Look, Outcome, SplitDesign, Status,
    StepDesign,
};
