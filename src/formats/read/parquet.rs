//! Parquet rows, as JSON objects of the columns that are wanted.

use std::{
    fs::File,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use chrono::DateTime;
use parquet::{
    basic::{LogicalType, TimeUnit},
    file::{
        reader::{FileReader, SerializedFileReader},
        serialized_reader::ReadOptionsBuilder,
    },
    record::{Field, Row, reader::RowIter},
    schema::types::Type,
};
use serde_json::Value;

use super::{Progress, parquet_pages::GuardedFile, split::Records, window::BATCH_BYTES};
use crate::formats::{Rejection, decode::names::Names};

/// The library's own messages are never passed on: they can quote a value.
const DAMAGED: Rejection = Rejection::UnsupportedFile(
    "the Parquet file is damaged, encrypted or compressed with Brotli or LZO; \
     write it again with Snappy, zstd, LZ4 or gzip",
);

pub struct ParquetRows {
    file: GuardedFile,
    /// How many rows the file has up to the end of each row group.
    group_ends: Vec<u64>,
    rows: RowIter<'static>,
    schema: Type,
    read: u64,
    total: u64,
    size: u64,
    progress: Progress,
    stopped: bool,
}

impl ParquetRows {
    pub fn open(file: File, names: &Names, progress: Progress) -> Result<Self, Rejection> {
        let size = file.metadata()?.len();
        let file = GuardedFile::new(file);
        let reader = SerializedFileReader::new(file.clone()).map_err(|_| DAMAGED)?;
        let group_ends =
            Vec::from_iter(reader.metadata().row_groups().iter().scan(0, |end, group| {
                *end = group.num_rows().unsigned_abs().saturating_add(*end);
                Some(*end)
            }));
        let metadata = reader.metadata().file_metadata();
        let total = metadata.num_rows().unsigned_abs();
        let (mut fields, mut targets) = (Vec::new(), Vec::new());
        for field in metadata.schema().get_fields() {
            let before = targets.len();
            targets.extend(names.targets(field.name()));
            targets.extend(names.below(field.name()).map(|(_, target)| target));
            if targets.len() > before {
                fields.push(Arc::clone(field));
            }
        }
        names.check_header(&targets)?;
        let schema = Type::group_type_builder(metadata.schema().name()).with_fields(fields);
        let schema = schema.build().map_err(|_| DAMAGED)?;
        let rows = rows_of(reader, &schema)?;
        Ok(Self { file, group_ends, rows, schema, read: 0, total, size, progress, stopped: false })
    }

    /// Gives up the row group being read, whose columns cannot be kept in step, and says why.
    fn skip_group(&mut self) -> Rejection {
        let group = self.group_ends.partition_point(|&end| end <= self.read);
        self.read = self.group_ends.get(group).copied().unwrap_or(self.total);
        let later = ReadOptionsBuilder::new().with_predicate(Box::new(move |_, at| at > group));
        let reader = SerializedFileReader::new_with_options(self.file.clone(), later.build());
        match reader.map_err(|_| DAMAGED).and_then(|reader| rows_of(reader, &self.schema)) {
            Ok(rows) => {
                self.rows = rows;
                Rejection::PageTooLarge { last_row: self.read }
            }
            Err(damage) => {
                self.stopped = true;
                damage
            }
        }
    }

    /// Row numbers stand in for lines.
    pub fn next_records(&mut self) -> Option<Records> {
        let mut records = Records::default();
        let before = self.bytes_passed();
        while !self.stopped && records.bytes.len() < BATCH_BYTES {
            // The library panics on some damaged pages.
            match catch_unwind(AssertUnwindSafe(|| self.rows.next())) {
                Ok(None) => self.stopped = true,
                Ok(Some(Ok(row))) => {
                    self.read += 1;
                    let start = records.bytes.len();
                    let span = object(row, Some(&self.schema)).map(|json| {
                        serde_json::to_writer(&mut records.bytes, &json)
                            .expect("memory takes JSON");
                        start..records.bytes.len()
                    });
                    records.spans.push((self.read, span));
                }
                _ if self.file.has_refused() => {
                    let first_row = self.read + 1;
                    records.spans.push((first_row, Err(self.skip_group())));
                }
                _ => {
                    self.stopped = true;
                    records.spans.push((self.read + 1, Err(DAMAGED)));
                }
            }
        }
        self.progress.advance(self.bytes_passed() - before);
        (!records.spans.is_empty()).then_some(records)
    }

    fn bytes_passed(&self) -> u64 {
        (self.size as f64 * (self.read as f64 / self.total.max(1) as f64).min(1.0)) as u64
    }
}

fn rows_of(
    reader: SerializedFileReader<GuardedFile>,
    schema: &Type,
) -> Result<RowIter<'static>, Rejection> {
    let rows = RowIter::from_file_into(Box::new(reader)).project(Some(schema.clone()));
    Ok(rows.map_err(|_| DAMAGED)?.with_batch_size(64))
}

fn object(row: Row, schema: Option<&Type>) -> Result<Value, Rejection> {
    let types = schema.filter(|schema| schema.is_group()).map_or(&[][..], Type::get_fields);
    let members = row.into_columns().into_iter().enumerate().map(|(position, (name, field))| {
        Ok((name, json(field, types.get(position).map(Arc::as_ref))?))
    });
    members.collect::<Result<_, _>>().map(Value::Object)
}

fn json(field: Field, schema: Option<&Type>) -> Result<Value, Rejection> {
    let logical = schema.and_then(|schema| schema.get_basic_info().logical_type_ref());
    let day = |ticks: i64, per_second: i64| {
        let time = DateTime::from_timestamp(ticks.div_euclid(per_second), 0);
        time.map(|time| time.date_naive().to_string().into()).ok_or(Rejection::InvalidDate)
    };
    match (field, logical) {
        (Field::Null, _) => Ok(Value::Null),
        (Field::Str(text), _) => Ok(text.into()),
        (Field::Bytes(bytes), Some(LogicalType::Uuid)) => Ok(uuid(bytes.data()).into()),
        (Field::Bytes(bytes), _) => bytes.as_utf8().map(Into::into).map_err(|_| Rejection::NotUtf8),
        (Field::Date(days), _) => day(i64::from(days) * 86_400, 1),
        (Field::TimestampMillis(ticks), _) => day(ticks, 1_000),
        (Field::TimestampMicros(ticks), _) => day(ticks, 1_000_000),
        (Field::Long(ticks), Some(LogicalType::Timestamp(time)))
            if time.unit == TimeUnit::NANOS =>
        {
            day(ticks, 1_000_000_000)
        }
        (Field::Float(number), _) => Ok(number.into()),
        (Field::Double(number), _) => Ok(number.into()),
        (decimal @ Field::Decimal(_), _) => {
            let digits = decimal.to_string();
            let whole = digits.trim_end_matches('0').strip_suffix('.');
            Ok(whole.unwrap_or(&digits).into())
        }
        (Field::Group(row), _) => object(row, schema),
        (Field::ListInternal(list), _) => {
            list.elements().iter().map(|element| json(element.clone(), None)).collect()
        }
        (Field::MapInternal(map), _) => {
            let name = |key: &Field| key.to_string().trim_matches('"').to_owned();
            let members = map.entries().iter().map(|(key, value)| (name(key), value.clone()));
            object(Row::new(members.collect()), None)
        }
        (other, _) => Ok(other.to_string().into()),
    }
}

fn uuid(bytes: &[u8]) -> String {
    let dash = |position| if matches!(position, 4 | 6 | 8 | 10) { "-" } else { "" };
    bytes
        .iter()
        .enumerate()
        .map(|(position, byte)| format!("{}{byte:02x}", dash(position)))
        .collect()
}
