//! The bounds against slow, exact references, and the forecasts against simulation.

mod coverage;
mod exact;
mod formulas;
mod planning;
mod reference;
mod simulation;
