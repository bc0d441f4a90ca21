//! Matching the plan's column names to a file's.

/// Whether two names differ in nothing but letter case and padding.
pub fn alike(one: &str, other: &str) -> bool {
    let (one, other) = (one.trim(), other.trim());
    if one.is_ascii() && other.is_ascii() {
        return one.eq_ignore_ascii_case(other);
    }
    let lower = |name| str::chars(name).flat_map(char::to_lowercase);
    lower(one).eq(lower(other))
}

/// The positions of the names equal to `wanted` or, if there are none, of those alike.
pub fn positions(wanted: &str, names: &[impl AsRef<str>]) -> Vec<usize> {
    let matching = |matches: fn(&str, &str) -> bool| -> Vec<usize> {
        (0..names.len())
            .filter(|&position| matches(names[position].as_ref(), wanted))
            .collect()
    };
    let exact = matching(|name, wanted| name == wanted);
    if exact.is_empty() {
        matching(alike)
    } else {
        exact
    }
}
