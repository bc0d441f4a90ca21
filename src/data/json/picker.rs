//! Checks a row of JSON and notes where the wanted values are, in one pass.

use std::ops::Range;

use super::syntax::{self, Fault};
use super::value::Json;
use crate::data::batch::Slot;
use crate::data::names::alike;
use crate::syntax::tree::{Column, PathStep};

/// Added to the rank of a path when a name on it matches only loosely.
const LOOSE: u8 = 0x40;
const NOT_FOUND: u8 = u8::MAX;
/// How many members of an object are remembered from row to row.
const REMEMBERED_MEMBERS: usize = 4096;

/// The paths to look for, as a tree whose root is node 0.
pub struct Paths {
    nodes: Vec<Node>,
    targets: usize,
}

#[derive(Default)]
struct Node {
    children: Vec<(PathStep, usize)>,
    ends: Vec<End>,
}

/// A path that ends at a node.
#[derive(Clone, Copy)]
struct End {
    target: usize,
    rank: u8,
    /// Whether the path has a `[*]`, and so may match many values.
    gathers: bool,
}

impl Paths {
    /// Each target has a list of paths, of which the first that a row has is taken.
    pub fn new(targets: &[Vec<Column>]) -> Self {
        let mut nodes = vec![Node::default()];
        for (target, paths) in targets.iter().enumerate() {
            for (rank, path) in (0..LOOSE).zip(paths) {
                let mut node = 0;
                for step in &path.0 {
                    let known = nodes[node].children.iter().find(|(other, _)| other == step);
                    node = known.map(|&(_, child)| child).unwrap_or_else(|| {
                        let child = nodes.len();
                        nodes[node].children.push((step.clone(), child));
                        nodes.push(Node::default());
                        child
                    });
                }
                let gathers = path.0.contains(&PathStep::Every);
                nodes[node].ends.push(End {
                    target,
                    rank,
                    gathers,
                });
            }
        }
        let targets = targets.len();
        Self { nodes, targets }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A string with no escapes.
    Quoted,
    /// A number, or a word other than `null`.
    Bare,
    /// Anything that has to be spelled out.
    Other,
    /// The values are in [`Picker::gathered`].
    Gathered,
    /// Two values match equally well.
    Twice,
}

#[derive(Clone, Copy)]
struct Found {
    start: u32,
    end: u32,
    rank: u8,
    kind: Kind,
}

/// The member at one position of an object in the row before. Rows nearly always repeat it.
#[derive(Default)]
struct Member {
    /// From the name's opening quote to the start of the value.
    spelled: Vec<u8>,
    /// The nodes that the name leads to, each with 0 or [`LOOSE`].
    leads_to: Vec<(usize, u8)>,
}

pub struct Picker<'p> {
    paths: &'p Paths,
    /// For each node.
    members: Vec<Vec<Member>>,
    /// For each target.
    found: Vec<Found>,
    gathered: Vec<(usize, Found)>,
}

impl<'p> Picker<'p> {
    pub fn new(paths: &'p Paths) -> Self {
        let nothing = Found {
            start: 0,
            end: 0,
            rank: NOT_FOUND,
            kind: Kind::Other,
        };
        Self {
            paths,
            members: paths.nodes.iter().map(|_| Vec::new()).collect(),
            found: vec![nothing; paths.targets],
            gathered: Vec::new(),
        }
    }

    /// Reads the object that starts at `start` and fills the rest of `text`.
    #[inline]
    pub fn pick(&mut self, text: &str, start: usize) -> Result<(), Fault> {
        self.found
            .iter_mut()
            .for_each(|found| found.rank = NOT_FOUND);
        self.gathered.clear();
        let end = self.object(text, start, 0, 0, 1)?;
        syntax::end(text.as_bytes(), end)
    }

    /// Which of the target's paths the row has.
    #[inline]
    pub fn path_found(&self, target: usize) -> Option<usize> {
        let rank = self.found[target].rank;
        (rank != NOT_FOUND).then_some(usize::from(rank & !LOOSE))
    }

    /// The target's value, or null.
    pub fn json<'t>(&self, target: usize, text: &'t str) -> Json<'t> {
        match self.found[target] {
            Found {
                rank: NOT_FOUND, ..
            } => Json::NULL,
            found => Json(&text[found.span()]),
        }
    }

    /// The target's cell, or `None` if several names in the row match it equally well.
    #[inline(always)]
    pub fn slot(&self, target: usize, text: &str, written: &mut String) -> Option<Slot> {
        let found = self.found[target];
        match found.kind {
            _ if found.rank == NOT_FOUND => Some(Slot::Missing),
            Kind::Quoted => Some(Slot::Read(found.start + 1, found.end - 1)),
            Kind::Bare => Some(Slot::Read(found.start, found.end)),
            Kind::Twice => None,
            Kind::Other | Kind::Gathered => Some(self.spell(target, text, written)),
        }
    }

    fn spell(&self, target: usize, text: &str, written: &mut String) -> Slot {
        let found = self.found[target];
        let (start, mut items) = (written.len(), 0);
        if found.kind == Kind::Gathered {
            for (owner, item) in &self.gathered {
                if *owner == target && item.rank == found.rank {
                    Json(&text[item.span()]).spell(written, &mut items);
                }
            }
        } else {
            Json(&text[found.span()]).spell(written, &mut items);
        }
        Slot::since(start, written, items > 1)
    }

    #[inline(always)]
    fn value(
        &mut self,
        text: &str,
        start: usize,
        node: usize,
        loose: u8,
        depth: usize,
    ) -> Result<usize, Fault> {
        let bytes = text.as_bytes();
        let (end, kind) = match bytes.get(start) {
            Some(b'"') => match syntax::string(bytes, start)? {
                (end, false) => (end, Kind::Quoted),
                (end, true) => (end, Kind::Other),
            },
            Some(b'{' | b'[') => (
                self.container(text, start, node, loose, depth)?,
                Kind::Other,
            ),
            Some(b'n') => (syntax::bare(bytes, start)?, Kind::Other),
            _ => (syntax::bare(bytes, start)?, Kind::Bare),
        };
        for path in &self.paths.nodes[node].ends {
            let mut found = Found {
                start: start as u32,
                end: end as u32,
                rank: path.rank | loose,
                kind,
            };
            let best = &mut self.found[path.target];
            if path.gathers {
                found.kind = Kind::Gathered;
                self.gathered.push((path.target, found));
            } else if found.rank == best.rank {
                found.kind = Kind::Twice;
            }
            if found.rank <= best.rank {
                *best = found;
            }
        }
        Ok(end)
    }

    fn container(
        &mut self,
        text: &str,
        start: usize,
        node: usize,
        loose: u8,
        depth: usize,
    ) -> Result<usize, Fault> {
        let (bytes, children) = (text.as_bytes(), &self.paths.nodes[node].children);
        if children.is_empty() || depth >= crate::data::limits::NESTING {
            return syntax::value(bytes, start, depth);
        }
        if bytes[start] == b'{' {
            return self.object(text, start, node, loose, depth + 1);
        }
        let mut index = 0;
        syntax::children(bytes, start, |item| {
            let mut end = None;
            for (step, child) in children {
                if *step == PathStep::Every || *step == PathStep::Index(index) {
                    end = Some(self.value(text, item, *child, loose, depth + 1)?);
                }
            }
            index += 1;
            end.map_or_else(|| syntax::value(bytes, item, depth + 1), Ok)
        })
    }

    fn object(
        &mut self,
        text: &str,
        start: usize,
        node: usize,
        loose: u8,
        depth: usize,
    ) -> Result<usize, Fault> {
        let bytes = text.as_bytes();
        let mut members = std::mem::take(&mut self.members[node]);
        let mut position = 0;
        let end = syntax::children(bytes, start, |quote| {
            if !members
                .get(position)
                .is_some_and(|member| bytes[quote..].starts_with(&member.spelled))
            {
                members.resize_with(members.len().max(position + 1), Member::default);
                members[position].learn(text, quote, &self.paths.nodes[node])?;
            }
            let member = &members[position];
            position = (position + 1).min(REMEMBERED_MEMBERS);
            let value = syntax::space(bytes, quote + member.spelled.len());
            let mut end = None;
            for &(child, looseness) in &member.leads_to {
                end = Some(self.value(text, value, child, loose | looseness, depth)?);
            }
            end.map_or_else(|| syntax::value(bytes, value, depth), Ok)
        })?;
        self.members[node] = members;
        Ok(end)
    }
}

impl Found {
    fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Member {
    fn learn(&mut self, text: &str, quote: usize, node: &Node) -> Result<(), Fault> {
        let (name_end, value) = syntax::name(text.as_bytes(), quote)?;
        let name = Json(&text[quote..name_end]).text();
        text.as_bytes()[quote..value].clone_into(&mut self.spelled);
        self.leads_to.clear();
        for (step, child) in &node.children {
            match step {
                PathStep::Key(key) if *key == name => self.leads_to.push((*child, 0)),
                PathStep::Key(key) if alike(key, &name) => self.leads_to.push((*child, LOOSE)),
                _ => {}
            }
        }
        Ok(())
    }
}
