//! Parquet's nested schema as the paths that a plan writes.

use parquet::basic::{ConvertedType, LogicalType, Repetition};
use parquet::schema::types::Type;

use crate::data::error::ReadError;
use crate::data::json::spellings;
use crate::data::names::alike;
use crate::diagnostic::Rule;
use crate::diagnostic::wording::{listed, quoted};
use crate::syntax::tree::{Column, PathStep};

/// The values of one leaf column that a path selects.
#[derive(Clone, PartialEq, Eq)]
pub struct Selection {
    pub leaf: usize,
    /// For each list around the leaf, the one item to take, or `None` for all.
    pub indices: Vec<Option<usize>>,
}

/// The path of each leaf column in the file's order, with `[*]` for each list.
pub fn leaves(root: &Type) -> Vec<Column> {
    let mut leaves = Vec::new();
    add_fields(root, &[], &mut leaves);
    leaves
}

fn add_fields(group: &Type, path: &[PathStep], leaves: &mut Vec<Column>) {
    for field in group.get_fields() {
        add(
            field,
            [path, &[PathStep::Key(field.name().into())]].concat(),
            leaves,
        );
    }
}

fn add(field: &Type, mut path: Vec<PathStep>, leaves: &mut Vec<Column>) {
    let info = field.get_basic_info();
    if is_repeated(field) {
        path.push(PathStep::Every);
    }
    if field.is_primitive() {
        return leaves.push(Column(path));
    }
    let is_list = info.converted_type() == ConvertedType::LIST
        || info.logical_type_ref() == Some(&LogicalType::List);
    match field.get_fields() {
        [items] if is_list && is_repeated(items) => match wrapped_element(items) {
            Some(element) => add(element, [&path[..], &[PathStep::Every]].concat(), leaves),
            None => add(items, path, leaves),
        },
        _ => add_fields(field, &path, leaves),
    }
}

fn is_repeated(field: &Type) -> bool {
    let info = field.get_basic_info();
    info.has_repetition() && info.repetition() == Repetition::REPEATED
}

/// A list's element, unless an older writer made the repeated field the element itself.
fn wrapped_element(items: &Type) -> Option<&Type> {
    if items.is_primitive() || items.name() == "array" || items.name().ends_with("_tuple") {
        return None;
    }
    match items.get_fields() {
        [element] => Some(element),
        _ => None,
    }
}

pub fn select(
    file: &str,
    column: &Column,
    leaves: &[Column],
) -> Result<Option<Selection>, ReadError> {
    let comparisons: [fn(&str, &str) -> bool; 2] = [|one, other| one == other, alike];
    let paths = spellings(column);
    let name = || quoted(&column.whole_name());
    for (same, path) in comparisons
        .iter()
        .flat_map(|same| paths.iter().map(move |path| (same, path)))
    {
        let beneath = |leaf: &usize| starts_with(&leaves[*leaf], path, *same);
        let found: Vec<_> = (0..leaves.len()).filter(beneath).collect();
        let is_whole = |leaf: usize| {
            leaves[leaf].0[path.0.len()..]
                .iter()
                .all(|step| *step == PathStep::Every)
        };
        let (problem, help) = match found[..] {
            [] => continue,
            [leaf] if is_whole(leaf) => return Ok(Some(selection(leaf, &leaves[leaf], path))),
            [leaf, ..] if is_whole(leaf) => (
                format!("`{file}` has several columns that could be {}", name()),
                "rename or remove all but one of them".into(),
            ),
            _ => (
                format!("{} in `{file}` is a group of columns", name()),
                format!(
                    "name one of them: {}",
                    listed(found.iter().map(|&leaf| leaves[leaf].whole_name()))
                ),
            ),
        };
        return Err(ReadError::new(Rule::UnknownColumn, problem, help));
    }
    Ok(None)
}

fn starts_with(leaf: &Column, path: &Column, same: fn(&str, &str) -> bool) -> bool {
    let fits = |steps: (&PathStep, &PathStep)| match steps {
        (PathStep::Key(one), PathStep::Key(other)) => same(one, other),
        (PathStep::Every, PathStep::Every | PathStep::Index(_)) => true,
        _ => false,
    };
    leaf.0.len() >= path.0.len() && leaf.0.iter().zip(&path.0).all(fits)
}

fn selection(leaf: usize, steps: &Column, path: &Column) -> Selection {
    let lists = (0..steps.0.len()).filter(|&position| steps.0[position] == PathStep::Every);
    let indices = lists.map(|position| match path.0.get(position) {
        Some(PathStep::Index(index)) => Some(*index),
        _ => None,
    });
    Selection {
        leaf,
        indices: indices.collect(),
    }
}
