//! Ids and units as fixed-size keys, equal however a file spells them.

use std::borrow::Cow;

use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::number::{self, CommaStyle};

/// The largest exponent that is written out; a float has none beyond it.
const LARGEST_EXPONENT: u32 = 330;

/// The XXH3-128 hash of an id's canonical spelling. Ledgers depend on it, so it never changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u128);

impl Key {
    /// The key of this id followed by another.
    #[inline]
    pub fn and(self, other: Self) -> Self {
        let pair = [self.0.to_le_bytes(), other.0.to_le_bytes()];
        // The seed keeps pairs apart from texts.
        Self(xxh3_128_with_seed(pair.as_flattened(), 1))
    }

    #[inline]
    pub(super) fn of(canonical: &str) -> Self {
        Self(xxh3_128(canonical.as_bytes()))
    }

    pub(super) fn of_integer(integer: i64) -> Self {
        let mut spelled = [b'-'; 20];
        let mut start = spelled.len();
        let mut rest = integer.unsigned_abs();
        loop {
            start -= 1;
            spelled[start] = b'0' + (rest % 10) as u8;
            rest /= 10;
            if rest == 0 {
                break;
            }
        }
        Self(xxh3_128(&spelled[start - usize::from(integer < 0)..]))
    }
}

/// A quick test that passes most ids, and none that [`canonical`] would change.
#[inline(always)]
pub(super) fn is_plainly_canonical(text: &str) -> bool {
    match text.as_bytes() {
        [b'0'..=b'9', rest @ ..] => {
            let other = rest.iter().find(|byte| !byte.is_ascii_digit());
            !matches!(other, Some(b'.' | b',' | b'e' | b'E' | 0x80..))
        }
        [b'-' | b'+' | b'.', ..] => false,
        [b't' | b'T', _, _, b'e' | b'E'] | [b'f' | b'F', _, _, _, b'e' | b'E'] => false,
        _ => true,
    }
}

/// Numbers in plain decimal with no spare zeros, `true` and `false` in lower case, and all else
/// as it is.
pub(super) fn canonical<'a>(text: &'a str, commas: Option<&CommaStyle>) -> Cow<'a, str> {
    if is_plainly_canonical(text) {
        return text.into();
    }
    if let Some(word) = ["true", "false"]
        .into_iter()
        .find(|word| text.eq_ignore_ascii_case(word))
    {
        return word.into();
    }
    let respelled = decimal(text).or_else(|| {
        let plain = number::with_plain_marks(text, commas).ok()?;
        Some(decimal(&plain)?.into_owned().into())
    });
    respelled.unwrap_or(text.into())
}

/// Works on the digits, so that no length of number loses any.
fn decimal(text: &str) -> Option<Cow<'_, str>> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        // No program prints a number as `12e4`, but a short hash may look like that.
        Some((mantissa, power)) if mantissa.contains('.') || power.starts_with(['-', '+']) => {
            (mantissa, power.parse::<i32>().ok()?)
        }
        _ => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let is_numeral = whole.len() + fraction.len() > 0
        && whole
            .bytes()
            .chain(fraction.bytes())
            .all(|byte| byte.is_ascii_digit());
    let is_padded = whole.len() > 1 && whole.starts_with('0');
    if !is_numeral || is_padded || exponent.unsigned_abs() > LARGEST_EXPONENT {
        return None;
    }
    let fraction = fraction.trim_end_matches('0');
    if exponent == 0 && fraction.is_empty() && text.starts_with(|c: char| c.is_ascii_digit()) {
        return Some(whole.into());
    }
    let padding = "0".repeat(exponent.unsigned_abs() as usize);
    let digits = format!("{padding}{whole}{fraction}{padding}");
    let point = (padding.len() + whole.len()).saturating_add_signed(exponent as isize);
    let (whole, fraction) = digits.split_at_checked(point)?;
    let sign = if text.starts_with('-') { "-" } else { "" };
    Some(
        match (
            whole.trim_start_matches('0'),
            fraction.trim_end_matches('0'),
        ) {
            ("", "") => "0".into(),
            (whole, "") => format!("{sign}{whole}").into(),
            (whole, fraction) => format!("{sign}{whole:0>1}.{fraction}").into(),
        },
    )
}
