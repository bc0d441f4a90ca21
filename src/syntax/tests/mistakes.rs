use std::fmt::Write;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::generator;
use crate::syntax::tree::{DatasetStatement, Declaration, Tree};
use crate::syntax::{parse, scan, statements_at};

/// The declared names, with a `!` on each that is broken.
fn declared(tree: &Tree) -> String {
    let mut names = Vec::new();
    let mut add =
        |name: &str, broken| names.push(format!("{name}{}", if broken { "!" } else { "" }));
    for declaration in &tree.declarations {
        match &declaration.value {
            Declaration::Dataset(block) => {
                add(&block.name.value, block.broken);
                for statement in &block.statements {
                    if let DatasetStatement::Split(split) = &statement.value {
                        add(&split.name.value, split.broken);
                    }
                }
            }
            Declaration::Predictor(block) | Declaration::Transform(block) => {
                add(&block.name.value, block.broken)
            }
            Declaration::Gate(block) => add(&block.name.value, block.broken),
            Declaration::Metric(metric) => add(&metric.name.value, false),
            Declaration::BrokenMetric(name) => add(&name.value, true),
            _ => {}
        }
    }
    names.join(", ")
}

fn findings(plan: &str) -> String {
    let mut text = String::new();
    for finding in parse(plan).1 {
        let (rule, at) = (
            finding.rule.name(),
            &plan[finding.span.start..finding.span.end],
        );
        writeln!(
            text,
            "  {rule} at «{at}»: {}\n  help: {}",
            finding.message, finding.help
        )
        .unwrap();
    }
    text
}

#[test]
fn a_wrong_statement_gets_one_finding_with_a_fix() {
    let mut report = String::new();
    for group in include_str!("statements.txt").split("\n\n") {
        let (frame, statements) = group.split_once('\n').unwrap();
        for statement in statements.lines() {
            let findings = findings(&frame.replace('…', &format!("\n{statement}\n")));
            assert_eq!(findings.lines().count(), 2, "{statement}\n{findings}");
            writeln!(report, "{statement}\n{findings}").unwrap();
        }
    }
    insta::assert_snapshot!(report);
}

#[test]
fn reading_goes_on_after_a_mistake() {
    let mut report = String::new();
    for plan in include_str!("plans.txt").split("\n\n") {
        let (findings, names) = (findings(plan), declared(&parse(plan).0));
        writeln!(
            report,
            "{}\n---\n{findings}  declares: {names}\n",
            plan.trim_end()
        )
        .unwrap();
    }
    insta::assert_snapshot!(report);
}

#[test]
fn any_damage_gives_findings_that_can_be_shown() {
    let junk = [
        "", "", "{", "}", "(", ")", "\"", "`", "\n", "\r", ",", "é", "’", "-", ".", "0", " if ",
        "//", "\u{200b}",
    ];
    let mut random = StdRng::seed_from_u64(7);
    for seed in 0..3000 {
        let mut plan = generator::plan(seed, seed);
        let start = plan.floor_char_boundary(random.random_range(0..=plan.len()));
        let end = plan.floor_char_boundary(start + random.random_range(0..4));
        plan.replace_range(start..end, junk.choose(&mut random).unwrap());
        assert!(!statements_at(&plan, start + 1).is_empty());
        let (tree, findings) = parse(&plan);
        assert!(
            !findings.is_empty() || !declared(&tree).contains('!'),
            "{plan}"
        );
        for finding in findings {
            assert!(
                plan.get(finding.span.start..finding.span.end).is_some(),
                "{plan}"
            );
            assert!(!finding.help.is_empty(), "{plan}");
            assert!(
                !(finding.message + &finding.help).contains(scan::is_line_end),
                "{plan}"
            );
        }
    }
}
