use super::{clean, expression};
use crate::diagnostic::Rule;
use crate::syntax::{MAX_PLAN_BYTES, MAX_REPORTED, format, parse};

fn rules(text: &str) -> Vec<Rule> {
    parse(text).1.iter().map(|finding| finding.rule).collect()
}

#[test]
fn every_kind_of_nesting_stops_at_64_on_a_small_stack() {
    let kinds = [
        ("(", ")"),
        ("abs(", ")"),
        ("a in [", "]"),
        ("a or b and not c < 1 + 2 * (", ")"),
        ("(\n# (\n", ")"),
        ("-", ""),
        ("not ", ""),
        ("a ^ ", ""),
        ("a.or ^\n", ""),
        ("if a then ", " else b"),
        ("if ", " then a else b"),
        ("if a then b else if c then ", " else d"),
    ];
    let check = move || {
        for (open, close) in kinds {
            let nested = |depth, core| {
                format!(
                    "loss x = {}{core}{}",
                    open.repeat(depth),
                    close.repeat(depth)
                )
            };
            assert!(format(&nested(64, "z")).is_ok(), "{open}");
            assert_eq!(rules(&nested(64, "z ?")), [Rule::Syntax], "{open}");
            assert_eq!(rules(&nested(65, "z")), [Rule::LimitExceeded], "{open}");
            assert_eq!(rules(&nested(20_000, "z")), [Rule::LimitExceeded], "{open}");
        }
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    thread.spawn(check).unwrap().join().unwrap();
}

#[test]
fn flat_chains_may_be_long() {
    for (link, count) in [
        ("a + ", 100_000),
        ("a or ", 100_000),
        ("-a ^ 2 * ", 1000),
        ("not a and ", 1000),
        ("if a then b else ", 60_000),
    ] {
        let chain = link.repeat(count) + "z";
        assert_eq!(expression(&chain).to_string(), chain);
    }
}

#[test]
fn a_plan_has_a_largest_size() {
    clean(&"#".repeat(MAX_PLAN_BYTES));
    assert_eq!(
        rules(&"#".repeat(MAX_PLAN_BYTES + 1)),
        [Rule::LimitExceeded]
    );
}

#[test]
fn findings_are_capped_and_later_names_still_declared() {
    for mistake in [
        "loss a = (b\n",
        "loss a = b +\n",
        "loss a ?;",
        "gate g {\n",
        "loss a = \"b\n",
        "loss a = 2026-13-01\n",
    ] {
        let (tree, findings) = parse(&mistake.repeat(10_000));
        assert_eq!(findings.len(), MAX_REPORTED, "{mistake}");
        assert_eq!(tree.declarations.len(), 10_000, "{mistake}");
    }
    for open in ["{", "gate g {", "split s {"] {
        assert!(!rules(&(open.repeat(20_000) + &"}".repeat(20_000))).is_empty());
    }
}
