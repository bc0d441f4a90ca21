//! The form in which texts are compared.

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

/// Appends `text` in NFKC and lower case, trimmed, with each run of white space as one space.
pub fn normalize(text: &str, out: &mut String) {
    if text.is_ascii() {
        let start = out.len();
        push_collapsed(text, out);
        out[start..].make_ascii_lowercase();
    } else {
        push_collapsed(&lowercase(nfkc(text)), out);
    }
}

fn push_collapsed(text: &str, out: &mut String) {
    let text = text.trim();
    if is_collapsed(text.as_bytes()) {
        out.push_str(text);
        return;
    }
    for (position, word) in text.split_whitespace().enumerate() {
        if position > 0 {
            out.push(' ');
        }
        out.push_str(word);
    }
}

/// Whether the only white space in a trimmed NFKC text is single spaces. May say no in error.
fn is_collapsed(bytes: &[u8]) -> bool {
    // Outside ASCII, NFKC leaves only U+0085, U+1680, U+2028 and U+2029 as white space.
    let is_suspect = |first: u8, second: u8| {
        (first < b' ')
            | ((first == b' ') & (second == b' '))
            | ((first == 0xC2) & (second == 0x85))
            | ((first == 0x9A) & (second == 0x80))
            | ((first == 0x80) & (second | 1 == 0xA9))
    };
    // With no early exit, the loop is vectorized.
    let pairs = bytes.iter().zip(bytes.iter().skip(1));
    !pairs.fold(false, |found, (&a, &b)| found | is_suspect(a, b))
}

/// Normalizes only the stretches that can change, which in most texts are few and short.
fn nfkc(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(first) = rest.find(|c| !is_stable(c)) {
        // The character before may take an accent.
        let start = rest.floor_char_boundary(first.saturating_sub(1));
        let end = rest[first..]
            .find(is_stable)
            .map_or(rest.len(), |length| first + length);
        if is_nfkc_quick(rest[start..end].chars()) == IsNormalized::Yes {
            out.push_str(&rest[..end]);
        } else {
            out.push_str(&rest[..start]);
            out.extend(rest[start..end].nfkc());
        }
        rest = &rest[end..];
    }
    out + rest
}

/// Spares ideographs, which have no case, a table lookup each.
fn lowercase(mut text: String) -> String {
    if (text.chars()).all(|c| is_stable(c) || c.to_lowercase().eq([c])) {
        text.make_ascii_lowercase();
        text
    } else {
        text.to_lowercase()
    }
}

/// ASCII and the common ideographs are their own NFKC and never join what precedes them.
fn is_stable(c: char) -> bool {
    matches!(c, '\0'..='\x7F' | '\u{4E00}'..='\u{9FFF}')
}
