//! Numbers keys in the order in which they first occur.

use crate::data::Key;
use hashbrown::HashTable;

/// Keys are 128-bit hashes. Among 10¹² of them, the odds that any two collide are about 10⁻¹⁵.
#[derive(Default)]
pub struct Keys {
    keys: Vec<Key>,
    table: HashTable<u32>,
}

/// Stands for a key that a row does not have.
pub const NO_KEY: Key = Key(0);

const MOST_GROWTH: f64 = 16.0;

impl Keys {
    #[inline]
    pub fn find(&self, key: Key) -> Option<u32> {
        self.table
            .find(key.0 as u64, |&index| self.keys[index as usize] == key)
            .copied()
    }

    /// The key's number, and whether it is new.
    #[inline]
    pub fn intern(&mut self, key: Key) -> (u32, bool) {
        let keys = &mut self.keys;
        let entry = self.table.entry(
            key.0 as u64,
            |&index| keys[index as usize] == key,
            |&index| keys[index as usize].0 as u64,
        );
        let next = keys.len() as u32;
        let index = *entry.or_insert(next).get();
        if index == next {
            keys.push(key);
        }
        (index, index == next)
    }

    /// Gives a key that is already there a second number, which `find` never returns.
    pub fn repeat(&mut self, key: Key) -> u32 {
        self.keys.push(key);
        self.keys.len() as u32 - 1
    }

    /// Makes room for `more` keys and, since growing the table costs a cache miss for each key, for
    /// as many as the whole input would give at this rate.
    pub fn make_room(&mut self, more: usize, share_read: f64) {
        let (keys, needed) = (&self.keys, self.keys.len() + more);
        if needed > self.table.capacity() && !keys.is_empty() {
            let foretold = needed as f64 / share_read.max(1.0 / MOST_GROWTH);
            self.table.reserve(
                (foretold as usize).max(needed) - self.table.len(),
                |&index| keys[index as usize].0 as u64,
            );
        }
    }

    pub fn all(&self) -> &[Key] {
        &self.keys
    }
}

/// Positions grouped by a number, such as the cases of each unit.
#[derive(Default)]
pub struct Groups {
    starts: Vec<u32>,
    members: Vec<u32>,
}

impl Groups {
    /// Sorts `(group, member)` pairs by counting. Members keep their order.
    pub fn new(groups: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0_u32; groups + 2];
        pairs
            .clone()
            .for_each(|(group, _)| starts[group as usize + 2] += 1);
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut members = vec![0; starts[groups + 1] as usize];
        for (group, member) in pairs {
            let next = &mut starts[group as usize + 1];
            members[*next as usize] = member;
            *next += 1;
        }
        starts.pop();
        Self { starts, members }
    }

    #[inline]
    pub fn of(&self, group: usize) -> &[u32] {
        &self.members[self.starts[group] as usize..self.starts[group + 1] as usize]
    }

    pub fn largest(&self) -> usize {
        self.starts
            .array_windows()
            .map(|[start, end]| (end - start) as usize)
            .max()
            .unwrap_or(0)
    }
}
