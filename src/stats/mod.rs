//! Numbers to bounds: no plans, no files.
//!
//! Every bound here is one-sided: it is wrong with probability at most α, its [`Level`], at any
//! sample size, provided that the units are independent draws. Most claims come down to
//! [`Sample::upper`] and [`Sample::lower`]. [`Outlook`] says how many units a claim will need.
//!
//! ```
//! use heldout::stats::{Level, Sample};
//!
//! let errors = Sample::yes_no(4, 40);
//! let level = Level::new(0.05);
//! assert!(errors.upper(level) < 0.215);
//! // The best of 1,000 candidates on the same cases proves less.
//! assert!(errors.upper(level.divided_by(1000.0)) > 0.388);
//! ```

mod assisted;
mod auc;
mod evidence;
mod gaffke;
mod growth;
mod level;
mod method;
mod normal;
mod optimism;
mod planning;
mod rademacher;
mod range;
mod sample;
mod search;
mod serial;
mod tail;
mod textbook;

pub use assisted::assisted_bounds;
pub use auc::Auc;
pub(crate) use evidence::{Evidence, jaccard_of_f1};
pub use growth::{growth, ln_growth};
pub use level::Level;
pub use method::{Method, hoeffding_one_sided_radius, hoeffding_radius, vc_radius};
pub use optimism::{cases_for_optimism, optimism, optimism_ceiling};
pub use planning::{Law, Outlook, Side};
pub use rademacher::{Rademacher, rademacher};
pub use range::{Bounds, Range};
pub use sample::Sample;
pub use search::least_units;
pub use serial::lag_one_autocorrelation;
pub use textbook::{
    TextbookClass, cases_for_excess, cases_for_radius, cases_for_vc_radius, cases_realizable,
    ridgeless_risk,
};
