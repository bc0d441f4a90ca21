//! Paths and globs to files.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::error::ReadError;
use super::limits;
use crate::diagnostic::Rule;
use crate::diagnostic::wording::{nearest, thousands};
use crate::syntax::tree::FilePattern;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// The path as the plan would spell it.
    pub name: String,
    /// The canonical path.
    pub path: PathBuf,
    pub bytes: u64,
    /// The path with links unresolved, whose name and neighbours are the ones that the user sees.
    pub(super) seen_at: PathBuf,
}

/// Each pattern's files in byte order, and each file once.
pub(super) fn expand(
    folder: &Path,
    patterns: &[FilePattern],
) -> Result<Vec<SourceFile>, ReadError> {
    let mut files = Vec::new();
    let mut seen = HashSet::new();
    for pattern in patterns {
        let mut matches = matches(folder, &pattern.pattern)?;
        matches.sort_unstable();
        let skipped = if pattern.latest { matches.len() - 1 } else { 0 };
        for (name, seen_at) in matches.into_iter().skip(skipped) {
            let file = describe(name, seen_at)?;
            if seen.insert(file.path.clone()) {
                files.push(file);
            }
        }
        if files.len() > limits::FILES {
            let limit = thousands(limits::FILES as u64);
            let message = format!("`{}` matches more than {limit} files", pattern.pattern);
            return Err(ReadError::new(
                Rule::LimitExceeded,
                message,
                "merge the files",
            ));
        }
    }
    Ok(files)
}

/// Never empty.
fn matches(folder: &Path, pattern: &str) -> Result<Vec<(String, PathBuf)>, ReadError> {
    let literal = folder.join(pattern);
    if literal.symlink_metadata().is_ok() {
        return Ok(vec![(pattern.into(), literal)]);
    }
    if !pattern.contains(['*', '?', '[']) {
        return Err(not_found(folder, pattern, "does not exist"));
    }
    let base =
        std::path::absolute(folder.join(".")).map_err(|error| ReadError::io(pattern, &error))?;
    let escaped = Path::new(&Pattern::escape(&base.to_string_lossy())).join(pattern);
    let paths = glob::glob(&escaped.to_string_lossy()).map_err(|error| {
        let problem = format!("is not a valid pattern: {}", error.msg);
        ReadError::unreadable(
            pattern,
            problem,
            "write `*` for any name and `**/` for any folders",
        )
    })?;
    let mut found = Vec::new();
    for path in paths {
        let path =
            path.map_err(|error| ReadError::io(&error.path().to_string_lossy(), error.error()))?;
        let relative = path
            .strip_prefix(&base)
            .ok()
            .filter(|_| Path::new(pattern).is_relative());
        let name = relative.unwrap_or(&path).to_string_lossy();
        let name = name.replace(std::path::MAIN_SEPARATOR, "/");
        if !path.is_dir() && !is_hidden(&name, pattern) {
            found.push((name, path));
        }
    }
    if found.is_empty() {
        return Err(not_found(folder, pattern, "matches no file"));
    }
    Ok(found)
}

/// As in a shell, a wildcard skips names that start with a dot, such as Jupyter's checkpoints.
fn is_hidden(name: &str, pattern: &str) -> bool {
    let options = MatchOptions {
        require_literal_leading_dot: true,
        ..MatchOptions::new()
    };
    let asked_for = |part| {
        let mut globs = pattern
            .split(['/', '\\'])
            .filter_map(|glob| Pattern::new(glob).ok());
        globs.any(|glob| glob.matches_with(part, options))
    };
    name.split('/')
        .any(|part| part.starts_with('.') && !asked_for(part))
}

pub(super) fn describe(name: String, seen_at: PathBuf) -> Result<SourceFile, ReadError> {
    let path = fs::canonicalize(&seen_at).map_err(|error| ReadError::io(&name, &error))?;
    let metadata = fs::metadata(&path).map_err(|error| ReadError::io(&name, &error))?;
    if metadata.is_dir() {
        let example = format!("{}/*.parquet", name.trim_end_matches('/'));
        let help = format!("name the files in it, such as `\"{example}\"`");
        return Err(ReadError::unreadable(&name, "is a folder", help));
    }
    if !metadata.is_file() {
        let help = "save the data to a file, since it may be read more than once";
        return Err(ReadError::unreadable(&name, "is not a regular file", help));
    }
    Ok(SourceFile {
        name,
        path,
        bytes: metadata.len(),
        seen_at,
    })
}

fn not_found(folder: &Path, pattern: &str, problem: &str) -> ReadError {
    let (parent, name) = pattern.split_at(pattern.rfind('/').map_or(0, |slash| slash + 1));
    let neighbours = names_in(&folder.join(parent));
    let longer = || neighbours.iter().find(|other| other.starts_with(name));
    let near = nearest(name, neighbours.iter().map(String::as_str));
    let help = match near.or_else(|| longer().map(String::as_str)) {
        Some(near) => format!("did you mean `{parent}{near}`?"),
        None if pattern.contains('\\') => "write `/` between folders".into(),
        None => "check the path, which starts from the folder that holds the plan".into(),
    };
    ReadError::unreadable(pattern, problem, help)
}

/// The names in a folder, in byte order; none if it cannot be listed.
pub(super) fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder.join("."))
        .into_iter()
        .flatten()
        .flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.sort_unstable();
    names
}
