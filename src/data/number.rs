//! Text to numbers: signs, percentages, yes/no words, and the two meanings of a comma.

use std::io::Write;
use std::sync::LazyLock;

/// Every integer below this has a float of its own.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// How Python, R and Excel write a value that is not there.
const NOT_A_NUMBER: [&str; 5] = ["nan", "na", "n/a", "#n/a", "<na>"];

/// What a cell is, where a number or a yes/no is wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Missing,
    /// Also `inf`, `85%`, and `true`, `false`, `yes` and `no` as 1 and 0.
    Number(f64),
    /// An integer too long for a float, to be compared by its key.
    LongInteger(f64),
    /// `NaN`, `NA` and the like: missing where a number is wanted, and text otherwise.
    NotANumber,
    /// Such as `1,234`, where its column does not settle what the comma means.
    Ambiguous,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Comma {
    Decimal,
    Thousands,
}

type Survey = Box<dyn FnOnce() -> Option<Comma> + Send>;

/// What commas mean in one column of a CSV file.
pub(super) struct CommaStyle {
    /// Whether a lone comma may be a decimal mark: the separator is something else.
    pub may_be_decimal: bool,
    /// The verdict of the whole column, so that row order cannot matter. It takes another pass
    /// over the file, which only a cell such as `1,234` asks for.
    pub settled: LazyLock<Option<Comma>, Survey>,
}

#[inline]
pub(super) fn read(text: &str, commas: Option<&CommaStyle>) -> Reading {
    match text.as_bytes() {
        [] => Reading::Missing,
        [digit @ b'0'..=b'9'] => Reading::Number(f64::from(digit - b'0')),
        [b'0'..=b'9' | b'-' | b'+' | b'.', ..] => numeral(text, commas),
        // A typeset minus sign.
        [0xE2, 0x88, 0x92, ..] => numeral(&text.replacen('−', "-", 1), commas),
        _ if text.len() > "infinity".len() => Reading::Text,
        _ => word(text),
    }
}

fn word(text: &str) -> Reading {
    let is_any = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_any(&["true", "yes"]) {
        Reading::Number(1.0)
    } else if is_any(&["false", "no"]) {
        Reading::Number(0.0)
    } else if is_any(&["inf", "infinity"]) {
        Reading::Number(f64::INFINITY)
    } else if is_any(&NOT_A_NUMBER) || text == "NaT" {
        Reading::NotANumber
    } else {
        Reading::Text
    }
}

fn numeral(text: &str, commas: Option<&CommaStyle>) -> Reading {
    if let Ok(number) = fast_float2::parse::<f64, _>(text) {
        let is_integer = || {
            let digits = text.trim_end_matches('0');
            let digits = digits.strip_suffix('.').unwrap_or(text);
            digits.bytes().skip(1).all(|byte| byte.is_ascii_digit())
        };
        return if number.abs() >= EXACT_INTEGERS && is_integer() {
            Reading::LongInteger(number)
        } else {
            of_double(number)
        };
    }
    if let Some(percent) = text.strip_suffix('%').filter(|rest| !rest.contains('%')) {
        let percent = percent.trim_end();
        // Dividing by 100 would round twice, and `1.1%` would differ from `0.011`.
        return match with_plain_marks(percent, commas) {
            Err(Reading::Ambiguous) => Reading::Ambiguous,
            plain => fast_float2::parse(format!("{}e-2", plain.as_deref().unwrap_or(percent)))
                .map_or(Reading::Text, Reading::Number),
        };
    }
    match with_plain_marks(text, commas) {
        Ok(plain) => numeral(&plain, None),
        Err(reading) => reading,
    }
}

/// A numeral that has commas or spaces, rewritten with a decimal point and no grouping.
pub(super) fn with_plain_marks(text: &str, commas: Option<&CommaStyle>) -> Result<String, Reading> {
    if !text.contains([',', '\u{a0}', '\u{202f}']) {
        return Err(Reading::Text);
    }
    let may_be_decimal = commas.is_some_and(|commas| commas.may_be_decimal);
    let comma = match (
        fits(text, Comma::Decimal),
        fits(text, Comma::Thousands),
        commas,
    ) {
        (false, true, _) => Comma::Thousands,
        (true, false, _) if may_be_decimal => Comma::Decimal,
        (true, true, _) if !text.contains(',') => Comma::Thousands,
        (true, true, Some(commas)) => commas.settled.ok_or(Reading::Ambiguous)?,
        _ => return Err(Reading::Text),
    };
    let (point, grouping) = marks(comma);
    let kept = text.chars().filter(|mark| !grouping.contains(mark));
    Ok(kept.map(|c| if c == point { '.' } else { c }).collect())
}

/// The only meaning of a comma under which this cell is a number.
pub(super) fn comma_shown_by(text: &str) -> Option<Comma> {
    let text = text.trim().trim_end_matches('%').trim_end();
    match (fits(text, Comma::Decimal), fits(text, Comma::Thousands)) {
        (true, false) => Some(Comma::Decimal),
        (false, true) => Some(Comma::Thousands),
        _ => None,
    }
}

/// The decimal mark, and the marks that group digits.
fn marks(comma: Comma) -> (char, [char; 3]) {
    match comma {
        Comma::Decimal => (',', ['.', '\u{a0}', '\u{202f}']),
        Comma::Thousands => ('.', [',', '\u{a0}', '\u{202f}']),
    }
}

fn fits(text: &str, comma: Comma) -> bool {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let (point, grouping) = marks(comma);
    let text = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (text, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = text.split_once(point).unwrap_or((text, "0"));
    let mut groups = whole.split(grouping);
    let first = groups.next().unwrap_or_default();
    let may_group = first.len() <= 3 && !first.starts_with('0');
    digits(first)
        && groups.all(|group| may_group && group.len() == 3 && digits(group))
        && digits(fraction)
        && digits(exponent.strip_prefix(['-', '+']).unwrap_or(exponent))
}

#[inline]
pub(super) fn of_integer(integer: i64) -> Reading {
    let number = integer as f64;
    if number.abs() < EXACT_INTEGERS {
        Reading::Number(number)
    } else {
        Reading::LongInteger(number)
    }
}

#[inline]
pub(super) fn of_double(double: f64) -> Reading {
    if double.is_nan() {
        Reading::NotANumber
    } else {
        Reading::Number(double)
    }
}

/// Reads a 32-bit float as it prints, so that 0.1 is the 0.1 of a CSV file and of the plan.
pub(super) fn of_single(single: f32) -> Reading {
    if f32::from(single as i16) == single {
        return Reading::Number(single.into());
    }
    let mut buffer = [0; 24];
    let printed = write!(&mut buffer[..], "{single:e}").ok();
    let parsed = printed.and_then(|()| fast_float2::parse_partial(buffer).ok());
    of_double(parsed.map_or(single.into(), |(double, _)| double))
}
