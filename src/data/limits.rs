//! The sizes past which a data file is refused with `limit-exceeded`.

/// One mebibyte.
pub const MIB: usize = 1 << 20;

/// Bytes in one line, one CSV record, or one item of a JSON array or log.
pub const RECORD_BYTES: usize = 128 * MIB;

/// Bytes in one cell that the plan reads.
pub const CELL_BYTES: usize = 32 * MIB;

/// Columns in a CSV record.
pub const COLUMNS: usize = 1_000_000;

/// Arrays and objects inside one another.
pub const NESTING: usize = 256;

/// Bytes that any compressed file may expand to, beyond what its ratio allows.
pub const FREE_EXPANSION_BYTES: u64 = 16 * MIB as u64;

/// Bytes of text for each byte of gzip. Real data stays under 50, and one row repeated passes 300.
pub const GZIP_RATIO: u64 = 250;

/// Bytes of text for each byte of zstd or zip. These store a long template once, so allow more.
pub const ZSTD_RATIO: u64 = 2_500;

/// Bytes in one Parquet page, uncompressed.
pub const PAGE_BYTES: usize = 512 * MIB;

/// Values in one Parquet page.
pub const PAGE_VALUES: usize = 32_000_000;

/// Samples that a log's header may promise beyond those that it holds.
pub const ABSENT_SAMPLES: u64 = 5_000_000;

/// Files in one `file` or `results` statement.
pub const FILES: usize = 1_000_000;
