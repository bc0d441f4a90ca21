//! Text to instants.

use jiff::civil::{Date, DateTime};
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::Offset;
use jiff::{Timestamp, ZonedDateTime};

use crate::syntax::tree::Calendar;

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

/// The Unix seconds of 1990 to 2099.
const RECENT_SECONDS: std::ops::Range<f64> = 631_152_000.0..4_102_444_800.0;

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Time {
    /// Microseconds since the Unix epoch.
    Instant(i64),
    /// A finite number, which gives an order and perhaps no more.
    Number(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeError {
    Empty,
    /// Such as `03/04/2026`, which needs a format.
    Ambiguous,
    Unreadable,
}

impl Time {
    /// A number is an instant only as `yyyymmdd`, or as Unix time from 1990 to 2099 in seconds,
    /// milliseconds, microseconds or nanoseconds. Those ranges do not overlap.
    #[inline]
    pub fn instant(self) -> Option<i64> {
        match self {
            Self::Instant(instant) => Some(instant),
            Self::Number(number) => number_as_instant(number),
        }
    }
}

fn number_as_instant(number: f64) -> Option<i64> {
    if (19_000_101.0..21_000_101.0).contains(&number) && number.fract() == 0.0 {
        let digits = number as i64;
        return midnight(digits / 10_000, digits / 100 % 100, digits % 100);
    }
    let per_second = [1.0, 1e3, 1e6, 1e9]
        .into_iter()
        .find(|per_second| RECENT_SECONDS.contains(&(number / per_second)))?;
    Some((number * (1e6 / per_second)).round() as i64)
}

/// The start of the UTC day, ISO week or month that holds an instant.
pub fn calendar_start(instant: i64, calendar: Calendar) -> i64 {
    let day = instant.div_euclid(DAY);
    let days_in = match calendar {
        Calendar::Day => 0,
        // The epoch fell on a Thursday.
        Calendar::Week => (day + 3).rem_euclid(7),
        Calendar::Month => utc(instant).map_or(0, |civil| i64::from(civil.day()) - 1),
    };
    (day - days_in).saturating_mul(DAY)
}

pub(super) fn start_of_day(days: i32) -> i64 {
    i64::from(days).saturating_mul(DAY)
}

pub(super) fn spell_date(days: i32) -> String {
    utc(start_of_day(days)).map_or_else(|| days.to_string(), |civil| civil.date().to_string())
}

pub(super) fn spell_instant(instant: i64) -> String {
    utc(instant).map_or_else(|| instant.to_string(), |civil| format!("{civil}Z"))
}

fn utc(instant: i64) -> Option<DateTime> {
    let timestamp = Timestamp::from_microsecond(instant).ok()?;
    Some(Offset::UTC.to_datetime(timestamp))
}

#[inline(always)]
fn midnight(year: i64, month: i64, day: i64) -> Option<i64> {
    let date = Date::new(
        year.try_into().ok()?,
        month.try_into().ok()?,
        day.try_into().ok()?,
    );
    Some(
        date.ok()?
            .duration_since(Date::constant(1970, 1, 1))
            .as_secs()
            * SECOND,
    )
}

#[inline(always)]
fn two_digits(tens: u8, ones: u8) -> Option<i64> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| i64::from(tens) * 10 + i64::from(ones))
}

/// `2026-03-01`, perhaps with a time to the second, a fraction and an offset.
#[inline]
pub(super) fn plain_iso(text: &str) -> Option<i64> {
    let &[c0, c1, y0, y1, b'-', m0, m1, b'-', d0, d1, ref rest @ ..] = text.as_bytes() else {
        return None;
    };
    let year = two_digits(c0, c1)? * 100 + two_digits(y0, y1)?;
    let day = midnight(year, two_digits(m0, m1)?, two_digits(d0, d1)?)?;
    let &[
        b'T' | b' ',
        h0,
        h1,
        b':',
        m0,
        m1,
        b':',
        s0,
        s1,
        ref rest @ ..,
    ] = rest
    else {
        return rest.is_empty().then_some(day);
    };
    let clock = clock(
        two_digits(h0, h1)?,
        two_digits(m0, m1)?,
        two_digits(s0, s1)?,
    )?;
    if let [] | [b'Z'] = rest {
        return Some(day + clock);
    }
    let (fraction, rest) = fraction(rest);
    Some(day + clock + fraction - offset(rest)?)
}

#[inline(always)]
fn clock(hour: i64, minute: i64, second: i64) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60).then(|| (hour * 3600 + minute * 60 + second) * SECOND)
}

/// The microseconds of a leading `.123`, and what follows it.
fn fraction(text: &[u8]) -> (i64, &[u8]) {
    let [b'.' | b',', rest @ ..] = text else {
        return (0, text);
    };
    let count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let places = rest[..count]
        .iter()
        .zip([100_000, 10_000, 1_000, 100, 10, 1]);
    let micros = places.map(|(digit, place)| i64::from(digit - b'0') * place);
    (micros.sum(), &rest[count..])
}

fn offset(text: &[u8]) -> Option<i64> {
    let (sign, hours, minutes) = match *text {
        [] | [b'Z' | b'z'] => return Some(0),
        [sign, h0, h1] => (sign, two_digits(h0, h1)?, 0),
        [sign, h0, h1, m0, m1] | [sign, h0, h1, b':', m0, m1] => {
            (sign, two_digits(h0, h1)?, two_digits(m0, m1)?)
        }
        _ => return None,
    };
    match sign {
        b'+' => clock(hours, minutes, 0),
        b'-' => Some(-clock(hours, minutes, 0)?),
        _ => None,
    }
}

pub(super) fn read_with_format(text: &str, format: &str) -> Result<i64, TimeError> {
    let formatted = || {
        let mut parts = strtime::parse(format, text).ok()?;
        // `%Y` would take the `26` of `03/04/26` for a year in antiquity.
        if parts.year().is_some_and(|year| year < 100) {
            return None;
        }
        if parts.day().is_none() && parts.to_date().is_err() && parts.timestamp().is_none() {
            parts.set_month(parts.month().or(Some(1))).ok()?;
            parts.set_day(Some(1)).ok()?;
        }
        if parts.iana_time_zone().is_some() {
            return Some(parts.to_zoned_datetime().ok()?.timestamp());
        }
        parts.set_offset(parts.offset().or(Some(Offset::UTC)));
        parts.to_timestamp().ok()
    };
    formatted()
        .map(Timestamp::as_microsecond)
        .or_else(|| plain_iso(text))
        .or_else(|| any_iso(text))
        .ok_or(TimeError::Unreadable)
}

fn any_iso(text: &str) -> Option<i64> {
    let timestamp = text.parse::<Timestamp>().ok().or_else(|| {
        if text.ends_with(']') {
            return Some(text.parse::<ZonedDateTime>().ok()?.timestamp());
        }
        Offset::UTC.to_timestamp(text.parse().ok()?).ok()
    });
    timestamp.map(Timestamp::as_microsecond)
}

/// Any spelling that can mean only one instant.
pub(super) fn read(text: &str) -> Result<i64, TimeError> {
    as_people_write(text).or_else(|error| {
        let mailed = || Some(rfc2822::parse(text).ok()?.timestamp().as_microsecond());
        any_iso(text).or_else(mailed).ok_or(error)
    })
}

fn as_people_write(text: &str) -> Result<i64, TimeError> {
    let Some((before, _)) = text.split_once(':') else {
        return written_date(text);
    };
    let date = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let clock = written_clock(&text[date.len()..]).ok_or(TimeError::Unreadable)?;
    Ok(written_date(date.strip_suffix('T').unwrap_or(date))? + clock)
}

/// `9:05`, `9:05:30.5 PM`, `21:05 UTC`, `21:05 +0100`.
fn written_clock(text: &str) -> Option<i64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != ':');
    let (numbers, rest) = text.split_at(end.unwrap_or(text.len()));
    let mut numbers = numbers
        .split(':')
        .map(|part| part.parse::<u8>().ok().map(i64::from));
    let (mut hour, minute, second) = (numbers.next()??, numbers.next()??, numbers.next());
    let (fraction, after) = fraction(rest.as_bytes());
    if numbers.next().is_some() || (second.is_none() && fraction > 0) {
        return None;
    }
    let mut rest = rest[rest.len() - after.len()..].trim_start();
    let mut skip = |word: &str| {
        let found = rest
            .get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word));
        if found {
            rest = rest[word.len()..].trim_start();
        }
        found
    };
    let afternoon = skip("pm") || skip("p.m.");
    if afternoon || skip("am") || skip("a.m.") {
        hour = (1..=12)
            .contains(&hour)
            .then_some(hour % 12 + 12 * i64::from(afternoon))?;
    }
    let _ = skip("utc") || skip("gmt");
    Some(clock(hour, minute, second.unwrap_or(Some(0))?)? + fraction - offset(rest.as_bytes())?)
}

#[derive(Clone, Copy)]
enum DatePart {
    Year(i64),
    Month(i64),
    /// One or two digits.
    Short(i64),
}

fn written_date(text: &str) -> Result<i64, TimeError> {
    use DatePart::{Month, Short, Year};

    let mut parts = text
        .split([' ', '-', '/', '.', ',', '年', '月', '日'])
        .filter(|word| !matches!(*word, "" | "of" | "at") && name_number(word, WEEKDAYS).is_none())
        .map(date_part);
    let mut next = || {
        parts
            .next()
            .map(|part| part.ok_or(TimeError::Unreadable))
            .transpose()
    };
    let (year, month, day) = match (next()?, next()?, next()?, next()?) {
        (Some(first), Some(second), Some(third), None) => match (first, second, third) {
            (Year(year), Short(month) | Month(month), Short(day))
            | (Short(day), Month(month), Year(year))
            | (Month(month), Short(day), Year(year)) => (year, month, day),
            // Excel's `1-Mar-26`, with the century chosen as POSIX does.
            (Short(day), Month(month), Short(year)) | (Month(month), Short(day), Short(year)) => {
                (year + if year < 69 { 2000 } else { 1900 }, month, day)
            }
            (Short(one), Short(other), Year(year)) if one == other || one.max(other) > 12 => {
                (year, one.min(other), one.max(other))
            }
            (Short(_), Short(_), Year(_) | Short(_)) => return Err(TimeError::Ambiguous),
            _ => return Err(TimeError::Unreadable),
        },
        (Some(Year(year)), Some(Short(month) | Month(month)), None, None)
        | (Some(Month(month)), Some(Year(year)), None, None) => (year, month, 1),
        _ => return Err(TimeError::Unreadable),
    };
    midnight(year, month, day).ok_or(TimeError::Unreadable)
}

fn date_part(word: &str) -> Option<DatePart> {
    let ordinal = ["st", "nd", "rd", "th"]
        .iter()
        .find_map(|end| word.strip_suffix(end));
    let digits = ordinal.unwrap_or(word);
    match (digits.parse::<u16>(), digits.len()) {
        (Ok(number), 1 | 2) => Some(DatePart::Short(number.into())),
        (Ok(number), 4) => Some(DatePart::Year(number.into())),
        _ => name_number(word, MONTHS).map(DatePart::Month),
    }
}

/// The position, from 1, of the name that `word` is, or is three or more letters of.
fn name_number(word: &str, names: &str) -> Option<i64> {
    if word.len() < 3 || !word.starts_with(char::is_alphabetic) {
        return None;
    }
    let starts = |name: &str| {
        name.get(..word.len())
            .is_some_and(|s| s.eq_ignore_ascii_case(word))
    };
    Some(names.split(' ').position(starts)? as i64 + 1)
}
