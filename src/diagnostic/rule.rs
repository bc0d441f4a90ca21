//! The list of rules.

/// How serious a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Worth knowing.
    Note,
    /// Probably a mistake.
    Warning,
    /// The job stops, or the claims that it touches are void.
    Error,
}

impl Severity {
    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Stop,
    Violation,
    WaivableViolation,
    Warning,
    Note,
}

macro_rules! rules {
    ($($variant:ident $name:literal $effect:ident,)*) => {
        /// A kind of finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl Rule {
            /// Every rule, in the manual's order.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name that findings and `allow` use.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            fn effect(self) -> Effect {
                match self {
                    $(Self::$variant => Effect::$effect,)*
                }
            }
        }
    };
}

rules! {
    Syntax "syntax" Stop,
    UnknownName "unknown-name" Stop,
    DuplicateName "duplicate-name" Stop,
    DependencyCycle "dependency-cycle" Stop,
    InvalidValue "invalid-value" Stop,
    TypeMismatch "type-mismatch" Stop,
    UnreadableFile "unreadable-file" Stop,
    MalformedRow "malformed-row" Stop,
    UnknownColumn "unknown-column" Stop,
    BadCell "bad-cell" Stop,
    EmptySplit "empty-split" Stop,
    NoResults "no-results" Stop,
    StaleLedger "stale-ledger" Stop,
    LimitExceeded "limit-exceeded" Stop,
    FitOnHoldout "fit-on-holdout" Violation,
    PreprocessingLeak "preprocessing-leak" WaivableViolation,
    TunedOnHoldout "tuned-on-holdout" Violation,
    TargetLeak "target-leak" Violation,
    SplitOverlap "split-overlap" Violation,
    GroupLeak "group-leak" WaivableViolation,
    TemporalLeak "temporal-leak" WaivableViolation,
    DuplicateText "duplicate-text" WaivableViolation,
    NearDuplicateText "near-duplicate-text" WaivableViolation,
    ContainedText "contained-text" WaivableViolation,
    DuplicateCase "duplicate-case" Violation,
    RepeatedCase "repeated-case" WaivableViolation,
    CaseMismatch "case-mismatch" Violation,
    SerialDependence "serial-dependence" WaivableViolation,
    DependentRows "dependent-rows" Violation,
    MissingResults "missing-results" Violation,
    SizeMismatch "size-mismatch" WaivableViolation,
    SearchUnderstated "search-understated" Violation,
    HoldoutSpent "holdout-spent" WaivableViolation,
    UnverifiedSample "unverified-sample" WaivableViolation,
    UnboundedLoss "unbounded-loss" Violation,
    OutOfRange "out-of-range" Violation,
    InapplicableMethod "inapplicable-method" Violation,
    UnreachableGate "unreachable-gate" Warning,
    Underpowered "underpowered" Warning,
    UnstatedBoundary "unstated-boundary" Warning,
    UndeclaredSearch "undeclared-search" Warning,
    GateDirection "gate-direction" Warning,
    VacuousBound "vacuous-bound" Warning,
    StrayResults "stray-results" Warning,
    LabelSpelling "label-spelling" Warning,
    Unused "unused" Warning,
    UnaccountedReuse "unaccounted-reuse" Note,
    SelectionCharged "selection-charged" Note,
    UnsizedSplit "unsized-split" Note,
    RiskGap "risk-gap" Note,
}

impl Rule {
    /// The rule with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name)
    }

    /// How serious its findings are.
    pub fn severity(self) -> Severity {
        match self.effect() {
            Effect::Stop | Effect::Violation | Effect::WaivableViolation => Severity::Error,
            Effect::Warning => Severity::Warning,
            Effect::Note => Severity::Note,
        }
    }

    /// Whether a finding means that the job could not be done.
    pub fn stops_the_job(self) -> bool {
        self.effect() == Effect::Stop
    }

    /// Whether `allow` may waive it.
    pub fn is_waivable(self) -> bool {
        !matches!(self.effect(), Effect::Stop | Effect::Violation)
    }
}
