//! Streams a learned-from split past the index of a held-out one, once for all rules.

use super::cases::Cases;
use super::facts::{Across, Extent, Fact, Found};
use super::keys::{Keys, NO_KEY};
use super::leaks::{Leaks, shown};
use super::reader::{Chunk, Compared, NO_TIME, Reader};
use super::text::TextIndex;
use super::{Context, Stage, Stopped};
use crate::data::Place;
use crate::diagnostic::Rule;
use crate::plan::{Boundary, Split};
use hashbrown::HashMap;

/// A learned-from row: the position of its reader, and its place.
type Learned = (usize, Place);

pub struct Crossing {
    pub leaks: Leaks<Learned>,
    pub facts: Vec<Fact>,
    pub verified: Vec<Rule>,
    /// The size of the learned-from split, where it has a file of its own.
    pub extent: Option<Extent>,
}

/// What one chunk shares with the held-out split.
struct Hits {
    cases: Vec<(u32, Place)>,
    units: Vec<(u32, Place)>,
    latest: Option<(i64, Place)>,
    all_units: Vec<crate::data::Key>,
}

/// Holds a boundary against the data. There is nothing to hold where the learned-from split has no rows at hand.
pub fn cross(
    context: &Context<'_>,
    index: usize,
    cases: &Cases<'_>,
) -> Result<Option<Crossing>, Stopped> {
    let boundary = &context.plan.boundaries[index];
    let (learned, held_out) = (&context.plan.splits[boundary.learned], cases.declared);
    let (theirs, ours) = (&learned.roles, &held_out.roles);
    let counts_units = learned.has_file() && learned.size.is_some_and(|size| size.units.is_some());
    let compared = Compared {
        unit: theirs.unit.is_some() && (ours.unit.is_some() || counts_units),
        time: theirs.time.is_some() && ours.time.is_some(),
        text: theirs.text.is_some() && ours.text.is_some(),
    };
    let readers = readers(context, boundary, cases, compared)?;
    if readers.is_empty() {
        return Ok(None);
    }
    let texts: Vec<&str> = (0..if compared.text { cases.len() } else { 0 })
        .map(|case| cases.text(case))
        .collect();
    let text_index = TextIndex::new(&texts, held_out.similarity_to(learned));
    let mut leaks = Leaks::default();
    let (mut overlaps, mut shared_units, mut latest) = (HashMap::new(), HashMap::new(), None);
    let (mut all_units, mut selected, mut kinds, mut by_case) =
        (Keys::default(), 0, cases.time_kinds, false);
    for (position, reader) in readers.iter().enumerate() {
        let shared_files = cases.origins.shared_with(reader);
        by_case |= !reader.id.is_empty() || shared_files.iter().any(|rows| !rows.is_empty());
        let search = text_index.search();
        let by_input = reader.is_log() && theirs.id.is_none();
        let look_up = |chunk: Chunk| {
            search.feed(
                chunk
                    .places
                    .iter()
                    .map(|place| place.0)
                    .zip(chunk.texts.iter()),
            );
            hits(chunk, cases, &shared_files, by_input, counts_units)
        };
        let read = reader.read(context, look_up, |hits| {
            for (found, earliest) in [(hits.cases, &mut overlaps), (hits.units, &mut shared_units)]
            {
                for (key, place) in found {
                    earliest.entry(key).or_insert((position, place));
                }
            }
            latest = latest.max(hits.latest.map(|(time, place)| (time, (position, place))));
            for unit in hits.all_units {
                all_units.intern(unit);
            }
        })?;
        let read = reader.not_empty(read)?;
        (selected, kinds) = (selected + read.selected, kinds.with(read.time_kinds));
        leaks.add_texts(search.finish(), |place| (position, Place(place)));
    }
    if let (true, true, Some(time)) = (compared.time, kinds.are_mixed(), &ours.time) {
        return Err(vec![Fact::new(
            Found::MixedTimes,
            time.column.span,
            cases.split,
        )]);
    }
    leaks.add(Rule::SplitOverlap, overlaps);
    if !shared_units.is_empty() {
        leaks.add(
            Rule::GroupLeak,
            (0..)
                .zip(&cases.units)
                .filter_map(|(case, unit)| Some((case, *shared_units.get(unit)?))),
        );
    }
    if let Some((time, row)) = latest.filter(|_| compared.time) {
        let too_early = NO_TIME + 1..=time.saturating_add(held_out.gap_from(learned));
        leaks.add(
            Rule::TemporalLeak,
            (0..)
                .zip(&cases.times)
                .filter(|(_, time)| too_early.contains(time))
                .map(|(case, _)| (case, row)),
        );
    }
    leaks.settle();
    let facts = leaks.facts(
        cases,
        Across::Splits(index),
        context.quote_all_leaks,
        |rule, rows| quote(rule, rows, learned, &readers),
    );
    let checks = [
        (by_case, Rule::SplitOverlap),
        (compared.unit && cases.has_units(), Rule::GroupLeak),
        (compared.time, Rule::TemporalLeak),
        (compared.text, Rule::DuplicateText),
    ];
    let verified = checks
        .into_iter()
        .filter_map(|(done, rule)| done.then_some(rule))
        .collect();
    let units = if theirs.unit.is_some() {
        all_units.all().len() as u64
    } else {
        selected
    };
    let extent = learned.has_file().then_some(Extent {
        cases: selected,
        units: counts_units.then_some(units),
        excluded: 0,
    });
    Ok(Some(Crossing {
        leaks,
        facts,
        verified,
        extent,
    }))
}

/// The split's own files or, with none, the results on it of the predictors concerned.
fn readers<'p>(
    context: &Context<'p>,
    boundary: &Boundary,
    cases: &Cases<'_>,
    compared: Compared,
) -> Result<Vec<Reader<'p>>, Stopped> {
    let plan = context.plan;
    let learned = &plan.splits[boundary.learned];
    let sources = if learned.has_file() {
        vec![None]
    } else if context.stage == Stage::Audit {
        Vec::new()
    } else {
        let measured = boundary
            .claims
            .iter()
            .flat_map(|&claim| plan.measurements[claim].predictors());
        let steps = if boundary.claims.is_empty() {
            (0..plan.steps.len()).collect()
        } else {
            plan.ancestry(measured)
        };
        steps
            .into_iter()
            .filter_map(|step| plan.steps[step].results_on(boundary.learned))
            .map(Some)
            .collect()
    };
    let restarts = |split: &Split| split.roles.id.as_ref().is_some_and(|id| id.per_split);
    let by_id = learned.dataset == cases.declared.dataset
        && cases.has_ids()
        && !restarts(learned)
        && !restarts(cases.declared);
    let open = |results: Option<&'p crate::plan::Results>| {
        let mut reader = Reader::of_cases(context, boundary.learned, results, compared)?;
        if by_id {
            let own = results.and_then(|results| results.id.as_deref());
            reader.read_id(own.or(learned.roles.id.as_ref().map(|id| id.columns.as_slice())));
        }
        Ok(reader)
    };
    sources.into_iter().map(open).collect()
}

/// A harness numbers each run's samples afresh, so `by_input` takes its ids for equal only with equal inputs.
fn hits(
    chunk: Chunk,
    cases: &Cases<'_>,
    shared_files: &[Vec<std::ops::Range<usize>>],
    by_input: bool,
    keep_units: bool,
) -> Hits {
    let mut found = Vec::new();
    for (row, &id) in chunk.ids.iter().enumerate() {
        if let Some(case) = cases
            .ids
            .find(id)
            .filter(|&case| !by_input || cases.input(case as usize) == chunk.inputs[row])
        {
            found.push((case, chunk.places[row]));
        }
    }
    for rows in chunk
        .places
        .first()
        .map_or(&[][..], |place| &shared_files[place.file()])
    {
        found.extend(chunk.places.iter().filter_map(|&place| {
            Some((cases.origins.row_on_line(rows, place.line())? as u32, place))
        }));
    }
    let with_places = |keys| std::iter::zip(keys, chunk.places.iter().copied());
    Hits {
        cases: found,
        units: with_places(&chunk.units)
            .filter_map(|(&unit, place)| Some((cases.unit_keys.find(unit)?, place)))
            .collect(),
        latest: chunk
            .times
            .iter()
            .copied()
            .zip(chunk.places.iter().copied())
            .filter(|&(time, _)| time != NO_TIME)
            .max(),
        all_units: chunk
            .units
            .iter()
            .copied()
            .filter(|&unit| keep_units && unit != NO_KEY)
            .collect(),
    }
}

fn quote(
    rule: Rule,
    rows: &[Learned],
    split: &Split,
    readers: &[Reader<'_>],
) -> Vec<crate::diagnostic::Excerpt> {
    let mut quoted = HashMap::new();
    for (position, reader) in readers.iter().enumerate() {
        let own: Vec<Learned> = rows
            .iter()
            .copied()
            .filter(|&(from, _)| from == position)
            .collect();
        let places: Vec<Place> = own.iter().map(|&(_, place)| place).collect();
        quoted.extend(
            own.into_iter()
                .zip(reader.excerpts(&places, &shown(rule, split, reader))),
        );
    }
    rows.iter()
        .filter_map(|row| quoted.get(row).cloned())
        .collect()
}
