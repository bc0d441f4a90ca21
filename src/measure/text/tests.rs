use std::collections::HashSet;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom, seq::SliceRandom};
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::{Likeness::*, *};

fn search(held_out: &[&str], learned: &[&str], similarity: f64) -> Vec<(u32, Likeness, u64)> {
    let index = TextIndex::new(held_out, similarity);
    let search = index.search();
    search.feed((0..).zip(learned.iter().copied()));
    let matches = search.finish().into_iter();
    matches.map(|it| (it.case, it.likeness, it.place)).collect()
}

fn gram_set(text: &str) -> HashSet<Vec<char>> {
    let characters: Vec<char> = text.chars().collect();
    let grams = characters.windows(characters.len().clamp(1, 5));
    grams.map(<[char]>::to_vec).collect()
}

/// Compares every pair, in whole numbers.
fn brute_force(held_out: &[&str], learned: &[&str], percent: usize) -> Vec<TextMatch> {
    let mut numbers = HashMap::new();
    let mut numbered = |text: &&str| -> Vec<usize> {
        let number = |gram| {
            let next = numbers.len();
            *numbers.entry(gram).or_insert(next)
        };
        gram_set(text).into_iter().map(number).collect()
    };
    let held_out_grams: Vec<_> = held_out.iter().map(&mut numbered).collect();
    let learned_grams: Vec<_> = learned.iter().map(&mut numbered).collect();

    let best = |case: usize| {
        let (text, grams) = (held_out[case], &held_out_grams[case]);
        let mut has = vec![false; numbers.len()];
        grams.iter().for_each(|&gram| has[gram] = true);
        let likeness = |place: usize| {
            let (other, other_grams) = (learned[place], &learned_grams[place]);
            let overlap = other_grams.iter().filter(|&&gram| has[gram]).count();
            let likeness = if text.is_empty() {
                return None;
            } else if text == other {
                Equal
            } else if 100 * overlap >= percent * (grams.len() + other_grams.len() - overlap) {
                Near
            } else if text.chars().count() >= 50 && other.contains(text) {
                Contained
            } else {
                return None;
            };
            Some((likeness, place as u64))
        };
        let (likeness, place) = (0..learned.len()).filter_map(likeness).min()?;
        Some(TextMatch {
            case: case as u32,
            likeness,
            place,
        })
    };
    (0..held_out.len()).filter_map(best).collect()
}

/// Makes texts that resemble each other to every degree.
struct Writer {
    rng: StdRng,
    alphabet: Vec<char>,
    template: String,
    longest: usize,
    written: Vec<String>,
}

impl Writer {
    fn new(seed: u64) -> Self {
        let alphabets = ["ab", "abc ", "abcdefghijklmnop ", "a\0é中文😀\u{10FFFF}"];
        let mut rng = StdRng::seed_from_u64(seed);
        let mut writer = Self {
            alphabet: alphabets.choose(&mut rng).unwrap().chars().collect(),
            longest: *[7, 30, 120].choose(&mut rng).unwrap(),
            rng,
            template: String::new(),
            written: Vec::new(),
        };
        if writer.rng.random() {
            writer.template = writer.letters(200);
        }
        writer
    }

    fn letters(&mut self, longest: usize) -> String {
        let length = self.rng.random_range(0..=longest);
        (0..length)
            .map(|_| self.alphabet.choose(&mut self.rng).unwrap())
            .collect()
    }

    fn write(&mut self) {
        let earlier = self.written.choose(&mut self.rng).cloned();
        let earlier = earlier.unwrap_or_default();
        let text = match self.rng.random_range(0..10) {
            0 => earlier,
            1 => self.letters(80) + &earlier + &self.letters(80),
            2 => earlier + &self.letters(100),
            3 => self.letters(3).repeat(self.rng.random_range(0..90)) + &self.letters(9),
            4 | 5 => {
                let mut characters: Vec<char> = earlier.chars().collect();
                let start = self.rng.random_range(0..=characters.len());
                let end = characters.len().min(start + self.rng.random_range(0..9));
                characters.splice(start..end, self.letters(6).chars());
                characters.into_iter().collect()
            }
            _ => self.template.clone() + &self.letters(self.longest),
        };
        self.written.push(text);
    }
}

/// Feeds shuffled batches from several threads, and compares the result with brute force.
fn check(held_out: &[&str], learned: &[&str], percent: usize, rng: &mut StdRng) -> Vec<TextMatch> {
    let placed: Vec<(u64, &str)> = (0..).zip(learned.iter().copied()).collect();
    let mut batches: Vec<_> = placed.chunks(rng.random_range(1..40)).collect();
    batches.shuffle(rng);
    let index = TextIndex::new(held_out, percent as f64 / 100.0);
    let search = index.search();
    (batches.par_iter()).for_each(|batch| search.feed(batch.iter().copied()));
    let found = search.finish();
    assert_eq!(found, brute_force(held_out, learned, percent));
    found
}

#[test]
fn agrees_with_brute_force() {
    let mut counts = [0; 3];
    for seed in 0..200 {
        let mut writer = Writer::new(seed);
        (0..140).for_each(|_| writer.write());
        writer.written.shuffle(&mut writer.rng);
        let texts: Vec<&str> = writer.written.iter().map(String::as_str).collect();
        let (held_out, learned) = texts.split_at(writer.rng.random_range(0..80));
        let percent = [1, 30, 50, 60, 70, 80, 90, 100][seed as usize % 8];
        for found in check(held_out, learned, percent, &mut writer.rng) {
            counts[found.likeness as usize] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}

#[test]
fn agrees_with_brute_force_when_a_template_puts_every_pair_by_the_threshold() {
    let mut rng = StdRng::seed_from_u64(0);
    let mut letters =
        |length| -> String { (0..length).map(|_| rng.random_range('a'..='z')).collect() };
    let template = letters(124);
    let texts: Vec<String> = (0..900)
        .map(|row| template.clone() + &letters(16 + row % 3))
        .collect();
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let (held_out, learned) = texts.split_at(800);
    let found = check(held_out, learned, 80, &mut rng).len();
    assert!(0 < found && found < held_out.len(), "{found}");
}

#[test]
fn similarity_exactly_at_the_threshold_is_near() {
    let text: String = ('一'..).take(104).collect();
    for shared in 1..100 {
        let part: String = text.chars().take(shared + 4).collect();
        let similarity = shared as f64 / 100.0;
        assert_eq!(search(&[&text], &[&part], similarity), [(0, Near, 0)]);
        assert_eq!(search(&[&part], &[&text], similarity), [(0, Near, 0)]);
        assert_eq!(search(&[&text], &[&part], similarity.next_up()), []);
    }
}

#[test]
fn a_stronger_likeness_beats_an_earlier_place() {
    let learned = ["", "abcdefghi", "abcdefgh", "abcdefgh"];
    let found = search(&["abcdefgh", "", "abcdefgh"], &learned, 0.8);
    assert_eq!(found, [(0, Equal, 2), (2, Equal, 2)]);
}

#[test]
fn containment_counts_characters_rather_than_bytes() {
    let ideographs = |count| ('一'..).take(count).collect::<String>();
    let found = search(&[&ideographs(49), &ideographs(50)], &[&ideographs(99)], 0.8);
    assert_eq!(found, [(1, Contained, 0)]);
}

#[test]
fn finds_a_text_at_the_end_of_a_long_repetition() {
    let run = "a".repeat(100_000);
    let learned = format!("{run}{run}b and then something else");
    let found = search(&[&format!("{run}c"), &format!("{run}b")], &[&learned], 0.8);
    assert_eq!(found, [(1, Contained, 0)]);
}

#[test]
fn agrees_with_brute_force_inside_repetitive_texts() {
    let mut rng = StdRng::seed_from_u64(0);
    let mut contained = 0;
    for _ in 0..60 {
        let mut runs = |count| -> String {
            let run = |_| {
                "a".repeat(rng.random_range(30..40)) + ["b", "ab", "bb"][rng.random_range(0..3)]
            };
            (0..count).map(run).collect()
        };
        let held_out: Vec<String> = (0..6).map(|row| runs(2 + row % 2)).collect();
        let learned = [runs(2).repeat(9) + &runs(9) + "xyz", runs(60) + "xyz"];
        let held_out: Vec<&str> = held_out.iter().map(String::as_str).collect();
        contained += check(
            &held_out,
            &learned.each_ref().map(String::as_str),
            100,
            &mut rng,
        )
        .len();
    }
    assert!((60..300).contains(&contained), "{contained}");
}

#[test]
fn long_texts_are_compared_in_full() {
    let mut rng = StdRng::seed_from_u64(0);
    let text: String = (0..300_000).map(|_| rng.random_range('a'..='z')).collect();
    let found = search(&[&text[..235_000], &text[..245_000]], &[&text], 0.8);
    assert_eq!(found, [(0, Contained, 0), (1, Near, 0)]);
}

#[test]
fn normalizing_appends_the_plain_form() {
    let mut out = String::from("Kept ");
    normalize(" \tＨｅｌｌｏ\u{A0}\n ﬁne CAFE\u{301} ", &mut out);
    normalize("  ONE\x0B\r\ntwo ", &mut out);
    assert_eq!(out, "Kept hello fine caféone two");
}

#[test]
fn normalizing_agrees_with_the_plain_steps() {
    let letters = "aE<İΣς中，ﬁ¨\u{301}\u{323}\u{338}\u{1100}\u{1161}\u{11A8}ｶﾞ\u{F900}   ";
    let spaces = ('\0'..=char::MAX).filter(|c| c.is_whitespace());
    let alphabet: Vec<char> = letters.repeat(4).chars().chain(spaces).collect();
    let mut rng = StdRng::seed_from_u64(0);
    for _ in 0..20_000 {
        let length = rng.random_range(0..9);
        let text: String = alphabet.sample(&mut rng, length).collect();
        let lowered = text.nfkc().collect::<String>().to_lowercase();
        let mut out = String::new();
        normalize(&text, &mut out);
        let words: Vec<&str> = lowered.split_whitespace().collect();
        assert_eq!(out, words.join(" "), "{text:?}");
    }
}
