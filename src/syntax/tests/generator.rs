//! Random plans. The wording and the layout have separate seeds.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// In a template, `$x` is a choice from the list `x`, `~` is a place where a line may break, `¬`
/// is optional space, and `*x` is a block of such choices.
fn choices(list: &str) -> &'static [&'static str] {
    match list {
        "declaration" => &[
            "dataset $name *dataset",
            "predictor $name *step",
            "transform $name *step",
            "gate $name *gate",
            "loss $name",
            "loss $name ¬ = ~ $expression",
            "score $name in $number ¬ .. ¬ $number floor $number = ~ $expression",
            "score $name = $expression per unit where $expression",
            "loss $name = $expression assisted by $expression on $number units",
            "confidence $number per claim",
            "report $applied on $names",
            "separate $name from $name",
            "allow near-duplicate-text up to $number $string",
        ],
        "dataset" => &[
            "$role",
            "$role",
            "split $name",
            "split $name *split",
            "split $name *split",
            "label $column",
            "hindsight $columns",
            "population $string",
            "divided randomly",
            "divided by unit ¬ , ~ time",
            "allow unused $string",
        ],
        "role" => &[
            "file $string ¬ , ~ latest $string",
            "id $columns per split",
            "unit $column",
            "unit week ¬ ( $column ) weighted by cases up to $number",
            "time $column format $string gap 1.5h",
            "text $columns similarity $number",
        ],
        "split" => &[
            "$role",
            "where $expression",
            "period ¬ .. ¬ $date",
            "period $date ¬ ..",
            "period $date ¬ .. ¬ $date",
            "size $number in 1 unit",
            "exclude leaked",
            "looks $number until pass",
            "looks $number adaptive",
            "looks unlimited",
        ],
        "step" => &[
            "uses $names",
            "fit on $names",
            "tune on $names",
            "features $columns",
            "cross_fit on $name by $column rolling",
            "select among all on $name by $name",
            "select among $number ¬ * ~ $number on $name",
            "class thresholds",
            "class finite ¬ ( $number )",
            "class vc ¬ ( $number )",
            "results on $names $string",
            "results on $name $string *results",
            "observed $name on $name $number of $number",
        ],
        "results" => &[
            "id $columns",
            "by row order",
            "where $expression",
            "repeat $column",
            "candidate $column ¬ = ~ $string",
            "missing worst",
        ],
        "gate" => &[
            "require $applied ¬ < ~ $number on $name",
            "require sample $applied ¬ - ~ $applied ¬ >= ~ $number on $name",
            "on inconclusive warn",
            "where $expression",
            "for each $column",
            "for each $column in [ $string ¬ , ~ $number , true ]",
            "using hoeffding one_sided",
            "expect $number agreeing on $number power $number",
            "expect $number sd $number",
        ],
        "expression" => &[
            "$sum",
            "$sum",
            "$sum ¬ != ~ $sum",
            "not $sum ¬ < ~ $sum and ~ $sum or ~ $sum",
            "$sum in ¬ [ $expression ¬ , ¬ $sum ]",
            "if $expression then ~ $expression ~ else ~ $expression",
        ],
        "sum" => &[
            "$operand",
            "$operand",
            "$operand",
            "- ¬ $operand",
            "$operand - ~ $operand ¬ + ~ $operand",
            "$operand ¬ * ~ - ¬ $operand / $operand",
            "$operand ¬ ^ ~ - ¬ $operand ¬ ^ ¬ $operand",
        ],
        "operand" => &[
            "$column",
            "$column",
            "$column",
            "$string",
            "$date",
            "true",
            "20%",
            "1_000",
            "0.50",
            "( $expression )",
            "min ¬ ( $sum ¬ , ¬ $sum )",
        ],
        "applied" => &["$name ¬ ( $name )"],
        "names" => &["$name", "$name ¬ , ~ $name"],
        "columns" => &["$column", "$column ¬ , ~ $column"],
        "name" => &[
            "test", "all", "sample", "f1", "on", "split", "données", "_x", "latest",
        ],
        "column" => &[
            "text",
            "id",
            "score",
            "label",
            "format",
            "gap",
            "per",
            "in_stock",
            "order",
            "day",
            "unit",
            "notes",
            "iffy",
            "in",
            "where",
            "正解",
            "`a#{``b`",
            "`not`",
            "doc.if",
            "messages[*].`the\u{a0}text`",
            "choices[0]",
        ],
        "number" => &["1", "95%", "-2%", "1_000", "1e-4", "0.80"],
        "date" => &[
            "2026-03-01",
            "2026-03-01T12:00:00Z",
            "2026-03-01T12:00:00.5-05:00",
        ],
        "string" => &[
            "\"\"",
            "\"a.csv\"",
            "\"C:\\logs\\\"",
            "\"#{;\"\"}\"",
            "\"//é\"",
        ],
        _ => panic!("{list}"),
    }
}

pub fn plan(wording_seed: u64, layout_seed: u64) -> String {
    let mut generator = Generator {
        wording: StdRng::seed_from_u64(wording_seed),
        layout: StdRng::seed_from_u64(layout_seed),
        text: String::new(),
        brackets: 0,
        spaced: true,
    };
    generator.lay(&["", "\u{feff}"]);
    generator.statements("declaration", 0);
    if generator.layout.random_ratio(1, 4) {
        return generator.text.replace('\n', "\r\n");
    }
    generator.text
}

const BREAKS: &[&str] = &[
    "",
    "",
    "",
    " ",
    "\n",
    "\n\n\n  ",
    " # a \"{(\n",
    "\n\n\t#b  \n\n#\n",
];

struct Generator {
    wording: StdRng,
    layout: StdRng,
    text: String,
    brackets: usize,
    /// Whether the next word may follow with no more space.
    spaced: bool,
}

impl Generator {
    fn statements(&mut self, list: &str, depth: usize) {
        self.lay(BREAKS);
        for position in 0..self.wording.random_range(0..5) {
            if position > 0 {
                self.lay(&[";", " ; ", "\n", " \n", ";\n", "#c\n"]);
                self.lay(BREAKS);
            }
            self.expand(list, depth);
        }
        self.lay(&["", "", ";"]);
        self.lay(BREAKS);
    }

    fn expand(&mut self, list: &str, depth: usize) {
        let all = choices(list);
        let allowed = if depth > 9 { &all[..1] } else { all };
        for word in allowed.choose(&mut self.wording).unwrap().split(' ') {
            match word.split_at_checked(1) {
                Some(("$", list)) => self.expand(list, depth + 1),
                Some(("*", list)) if !list.is_empty() => {
                    self.lay(BREAKS);
                    self.text += "{";
                    self.statements(list, depth + 1);
                    self.text += "}";
                    self.spaced = false;
                }
                _ if word == "¬" => self.lay(&["", " "]),
                _ if word == "~" => {
                    self.text += " ";
                    self.lay(BREAKS);
                }
                _ => self.word(word),
            }
        }
    }

    fn word(&mut self, word: &str) {
        if !self.spaced {
            self.lay(&[" ", " ", "   ", "\t", "\u{a0}"]);
        }
        if self.brackets > 0 {
            self.lay(BREAKS);
        }
        self.text += word;
        self.spaced = false;
        self.brackets += usize::from(matches!(word, "(" | "["));
        self.brackets -= usize::from(matches!(word, ")" | "]"));
    }

    fn lay(&mut self, options: &[&str]) {
        self.text += options.choose(&mut self.layout).unwrap();
        self.spaced = true;
    }
}
