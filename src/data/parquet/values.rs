//! Parquet's stored values as cells.

use std::fmt::Write;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::data_type::{ByteArray, FixedLenByteArray, Int96};
use parquet::schema::types::ColumnDescriptor;

use super::guard::Failure;
use crate::data::batch::Slot;
use crate::data::cell::Typed;
use crate::data::limits;

/// What a column's stored numbers or bytes stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sense {
    Plain,
    Text,
    Unsigned,
    Date,
    Milliseconds,
    Microseconds,
    Nanoseconds,
    /// With this many digits after the point.
    Decimal(u8),
    Uuid,
    HalfFloat,
}

impl Sense {
    pub fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Converted;
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(timestamp)), _) => match timestamp.unit {
                TimeUnit::MILLIS => Self::Milliseconds,
                TimeUnit::MICROS => Self::Microseconds,
                TimeUnit::NANOS => Self::Nanoseconds,
            },
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::HalfFloat,
            (_, Converted::TIMESTAMP_MILLIS) => Self::Milliseconds,
            (_, Converted::TIMESTAMP_MICROS) => Self::Microseconds,
            (_, Converted::DATE) => Self::Date,
            (_, Converted::DECIMAL) => Self::Decimal(column.type_scale().clamp(0, 255) as u8),
            (_, Converted::UINT_32 | Converted::UINT_64) => Self::Unsigned,
            (_, Converted::UTF8 | Converted::ENUM | Converted::JSON) => Self::Text,
            _ => Self::Plain,
        }
    }
}

pub trait Stored {
    fn slot(&self, sense: Sense, written: &mut String) -> Result<Slot, Failure>;

    /// The value's bytes, if other values may share them.
    fn shared_bytes(&self) -> &[u8] {
        &[]
    }
}

impl Stored for bool {
    fn slot(&self, _: Sense, _: &mut String) -> Result<Slot, Failure> {
        Ok(Slot::Typed(Typed::Bool(*self)))
    }
}

impl Stored for f32 {
    fn slot(&self, _: Sense, _: &mut String) -> Result<Slot, Failure> {
        Ok(Slot::Typed(Typed::Single(*self)))
    }
}

impl Stored for f64 {
    fn slot(&self, _: Sense, _: &mut String) -> Result<Slot, Failure> {
        Ok(Slot::Typed(Typed::Double(*self)))
    }
}

impl Stored for Int96 {
    fn slot(&self, _: Sense, _: &mut String) -> Result<Slot, Failure> {
        Ok(Slot::Typed(Typed::Instant(self.to_micros())))
    }
}

impl Stored for i32 {
    #[inline]
    fn slot(&self, sense: Sense, written: &mut String) -> Result<Slot, Failure> {
        match sense {
            Sense::Date => Ok(Slot::Typed(Typed::Date(*self))),
            Sense::Unsigned => i64::from(self.cast_unsigned()).slot(sense, written),
            _ => i64::from(*self).slot(sense, written),
        }
    }
}

impl Stored for i64 {
    #[inline]
    fn slot(&self, sense: Sense, written: &mut String) -> Result<Slot, Failure> {
        Ok(Slot::Typed(match sense {
            Sense::Milliseconds => Typed::Instant(self.saturating_mul(1000)),
            Sense::Microseconds => Typed::Instant(*self),
            Sense::Nanoseconds => Typed::Instant(self.div_euclid(1000)),
            Sense::Decimal(scale) => return Ok(decimal((*self).into(), scale, written)),
            Sense::Unsigned if *self < 0 => {
                return Ok(decimal(self.cast_unsigned().into(), 0, written));
            }
            _ => Typed::Integer(*self),
        }))
    }
}

impl Stored for FixedLenByteArray {
    fn slot(&self, sense: Sense, written: &mut String) -> Result<Slot, Failure> {
        ByteArray::slot(self, sense, written)
    }
}

impl Stored for ByteArray {
    #[inline]
    fn slot(&self, sense: Sense, written: &mut String) -> Result<Slot, Failure> {
        let bytes = self.data();
        if bytes.len() > limits::CELL_BYTES {
            return Err(Failure::CellTooLong);
        }
        match (sense, bytes) {
            (Sense::Decimal(scale), _) => Ok(decimal(big_endian(bytes)?, scale, written)),
            (Sense::HalfFloat, &[low, high]) => {
                half_float(u16::from_le_bytes([low, high])).slot(sense, written)
            }
            (Sense::Uuid, _) => Ok(hexadecimal(bytes, &[4, 6, 8, 10], written)),
            _ => match str::from_utf8(bytes) {
                Ok(text) => Ok(Slot::write(text, written)),
                Err(_) if sense == Sense::Text => Err(Failure::not_utf8()),
                Err(_) => Ok(hexadecimal(bytes, &[], written)),
            },
        }
    }

    fn shared_bytes(&self) -> &[u8] {
        self.data()
    }
}

fn big_endian(bytes: &[u8]) -> Result<i128, Failure> {
    let sign = -i128::from(bytes.first().is_some_and(|first| *first >= 0x80));
    let shifted = |value: i128, byte: &u8| Some(value.checked_mul(256)? | i128::from(*byte));
    let value = bytes.iter().try_fold(sign, shifted);
    value.ok_or_else(|| Failure::Damaged("a decimal has more than 38 digits".into()))
}

fn decimal(unscaled: i128, scale: u8, written: &mut String) -> Slot {
    let (start, scale) = (written.len(), usize::from(scale));
    let sign = if unscaled < 0 { "-" } else { "" };
    let _ = write!(written, "{sign}{:01$}", unscaled.unsigned_abs(), scale + 1);
    if scale > 0 {
        written.insert(written.len() - scale, '.');
    }
    Slot::since(start, written, false)
}

fn hexadecimal(bytes: &[u8], dashes_before: &[usize], written: &mut String) -> Slot {
    let start = written.len();
    for (position, byte) in bytes.iter().enumerate() {
        let dash = if dashes_before.contains(&position) {
            "-"
        } else {
            ""
        };
        let _ = write!(written, "{dash}{byte:02x}");
    }
    Slot::since(start, written, false)
}

fn half_float(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1f), f64::from(bits & 0x3ff));
    let size = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { size } else { -size }
}
