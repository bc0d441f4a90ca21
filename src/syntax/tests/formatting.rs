use super::{clean, generator};
use crate::syntax::format;

fn comments(text: &str) -> Vec<&str> {
    let spans = clean(text).comments.into_iter();
    spans
        .map(|span| text[span.start..span.end].trim_end())
        .collect()
}

#[test]
fn keeps_meaning_and_comments_and_settles() {
    for seed in 0..1500 {
        let plan = generator::plan(seed, seed);
        let meaning = clean(&plan).meaning();
        assert_eq!(
            clean(&generator::plan(seed, seed + 1)).meaning(),
            meaning,
            "{plan}"
        );
        let formatted = format(&plan).unwrap();
        assert_eq!(clean(&formatted).meaning(), meaning, "{plan}");
        assert_eq!(comments(&formatted), comments(&plan), "{plan}");
        assert_eq!(format(&formatted).unwrap(), formatted, "{plan}");
        assert!(
            formatted.lines().all(|line| line == line.trim_end()),
            "{formatted}"
        );
        let bare_line_feed = formatted.replace("\r\n", "").contains('\n');
        assert!(!(plan.contains('\r') && bare_line_feed), "{plan}");
    }
}

#[test]
fn tidies_an_untidy_plan() {
    let plan = "\n\n# Orders.\n\n\nconfidence   95%;dataset orders\n{ # ours\n\n\tid a ,b\n\n\n\
        split test{size 1_000;period 2026-03-01..}\nsplit dev {  }\n# last\n\n}\n\
        predictor p{uses a,\nb\n  results on test \"r.csv\"{\nmissing worst}}\n\
        loss e in 0 .. 1=min( - a^2,(b+1e-4)*2 )   # clipped\n\
        score s=a in[\n\"x\", # one\n\"y\",\n]or\nb\n\
        gate g{require e (p)-e(q)< -2.0% on test;}";
    insta::assert_snapshot!(format(plan).unwrap());
}

#[test]
fn refuses_a_plan_that_does_not_parse() {
    assert_eq!(format("gate g {").unwrap_err().len(), 1);
    assert_eq!(format(" \n").unwrap(), "");
}
