//! How far the reading has come.

use crate::data::SourceFile;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Is told the name of the file being read, the bytes read so far, and the bytes in all.
pub type Observer = dyn Fn(&str, u64, u64) + Send + Sync;

#[derive(Default)]
pub struct Progress<'a> {
    observer: Option<&'a Observer>,
    done: AtomicU64,
    total: AtomicU64,
    files: Mutex<Vec<SourceFile>>,
}

impl<'a> Progress<'a> {
    pub fn new(observer: Option<&'a Observer>) -> Self {
        Self {
            observer,
            ..Self::default()
        }
    }

    pub(super) fn start(&self, files: &[SourceFile]) {
        self.done.store(0, Relaxed);
        self.total
            .store(files.iter().map(|file| file.bytes).sum(), Relaxed);
        if let Ok(mut all) = self.files.lock() {
            all.extend_from_slice(files);
        }
    }

    pub(super) fn advance(&self, bytes: u64) {
        let done = self.done.fetch_add(bytes, Relaxed) + bytes;
        if let (Some(observer), Ok(files)) = (self.observer, self.files.lock()) {
            observer(
                files.last().map_or("", |file| &file.name),
                done,
                self.total.load(Relaxed),
            );
        }
    }

    pub(super) fn share_read(&self) -> f64 {
        self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64
    }

    /// Every file that was read, once each, by name.
    pub(super) fn files(&self) -> Vec<SourceFile> {
        let mut files = self
            .files
            .lock()
            .map(|files| files.clone())
            .unwrap_or_default();
        files.sort_by(|a, b| a.name.cmp(&b.name));
        files.dedup_by(|a, b| a.name == b.name);
        files
    }
}
