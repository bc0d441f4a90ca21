use super::{clean, expression, generator};
use crate::syntax::form::Place;
use crate::syntax::tree::{Declaration, ExprKind};
use crate::syntax::{spell_duration, spell_instant, statements_at};

#[test]
fn each_statement_has_its_place_in_the_tree() {
    let plan = r#"
confidence 99% per claim
dataset d {
  population "the ""usual"" callers"
  file "C:\a.csv", latest "b*"
  id id, `a``b` per split
  unit month(at) weighted by cases up to 80
  time time gap 36h format "%d"
  text turns[*].text, a[0] similarity 0.9
  label label
  hindsight gap, per
  divided by time
  split all { where day; period 1970-01-02 ..; size 1_000 in 1 unit; exclude leaked }
  split b { period .. 1970-01-01T01:00:01+01:00; looks 2; looks 3 until pass; looks 4 adaptive; looks unlimited }
}
transform t { uses a, b; fit on a; tune on a, b; cross_fit on a by day rolling; features x }
predictor p {
  select among 2 * 3 on a by e; select among all on all
  class finite(2 * 4); class vc(3); class thresholds; class halfspaces(5); class homogeneous_halfspaces(6)
  results on a, b "r" { id k; by row order; where k; repeat n; candidate c = "x"; missing worst }
  observed e on a 4 of 40
}
loss e
score s in -1..5 floor 0.7% = any(x) per unit where y assisted by z on 300 units
gate g {
  require sample(p) <= 1 on a
  require sample e(p) - e(q) > -2% on a
  on inconclusive warn
  for each k in ["a", 1.0, true]
  using exact; using hoeffding; using hoeffding one_sided; using rademacher
  expect 1 sd 2 power 3; expect 1 differing on 4; expect 1 agreeing on 5
  allow group-leak up to 3 "why"
}
report e(p) on a, b
separate a from b
"#;
    let meaning = clean(plan)
        .meaning()
        .replace("Spanned { value: ", "")
        .replace(", span:  }", "");
    insta::assert_snapshot!(textwrap::fill(&meaning, 100));
}

#[test]
fn spans_leave_out_space_and_comments() {
    let plan = "\u{feff}loss a = (b[0] )  # c\r\n gate g { where x \r\n}  ";
    let tree = clean(plan);
    let Declaration::Gate(gate) = &tree.declarations[1].value else {
        panic!()
    };
    let spans = [
        tree.declarations[0].span,
        tree.comments[0],
        gate.statements[0].span,
        tree.declarations[1].span,
    ];
    assert_eq!(
        spans.map(|span| &plan[span.start..span.end]),
        [
            "loss a = (b[0] )",
            "# c",
            "where x",
            "gate g { where x \r\n}"
        ]
    );
}

#[test]
fn expressions_have_one_spelling() {
    for (written, spelled) in [
        ("((a))+(b*c)", "a + b * c"),
        ("(a+b)*c/(d/e)", "(a + b) * c / (d / e)"),
        ("(a-b)-(c-d)", "a - b - (c - d)"),
        ("-(a^(b^c))", "-a ^ b ^ c"),
        ("((-a)^b)^-c", "((-a) ^ b) ^ -c"),
        (
            "(not(a==b))or(c and(d or e))",
            "not a == b or c and (d or e)",
        ),
        (
            "(a<b)==(if c then 1 else 0)",
            "(a < b) == (if c then 1 else 0)",
        ),
        (
            "a in [0.7%, 1_000, 1e3, 1.0, 007,]",
            "a in [0.007, 1000, 1000, 1, 7]",
        ),
        ("12345678901234567891", "12345678901234567891"),
        (
            "`a` + `true` + `a.b`.`c`[*] + `x``y`",
            "a + `true` + `a.b`.c[*] + `x``y`",
        ),
        ("at>2026-03-01T01:00+01:00", "at > 2026-03-01"),
        ("2026 - 03 - 01", "2026 - 3 - 1"),
        (r#"f("a""b",true)"#, r#"f("a""b", true)"#),
    ] {
        assert_eq!(expression(written).to_string(), spelled);
    }
    assert!(matches!(expression("-a ^ 2"), ExprKind::Negate(_)));
}

#[test]
fn a_spelled_expression_reads_back_the_same() {
    for seed in 0..500 {
        for declaration in clean(&generator::plan(seed, seed)).declarations {
            if let Declaration::Metric(metric) = declaration.value
                && let Some(value) = metric.value
            {
                let spelled = value.value.to_string();
                assert_eq!(expression(&spelled).to_string(), spelled);
            }
        }
    }
}

#[test]
fn times_are_spelled_briefly() {
    assert_eq!(spell_instant(86_400_000_000), "1970-01-02");
    assert_eq!(spell_instant(-1_000_000), "1969-12-31T23:59:59Z");
    let spelled = [604_800_000_000, 129_600_000_000, 60_000_000, 1_500_000, 0].map(spell_duration);
    assert_eq!(spelled, ["7d", "36h", "1m", "1.5s", "0d"]);
}

#[test]
fn completion_knows_its_block() {
    for (before, place) in [
        ("", Place::Top),
        ("dataset d\n{ # }\n  fi", Place::Dataset),
        ("dataset d { id a; split s { ", Place::Split),
        ("dataset d { split s { file \"{\" }\n", Place::Dataset),
        ("predictor p { results on a,\n b \"r\" {", Place::Results),
        ("predictor p {\ngate g {\n", Place::Gate),
        ("predictor p {\nloss e\n", Place::Top),
    ] {
        assert_eq!(
            statements_at(&format!("{before}}}"), before.len()),
            place.forms(),
            "{before}"
        );
    }
}
