//! Converts Arrow values to the text that a CSV file of the same table would contain.

use std::fmt::{Debug, Write};
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, downcast_dictionary_array, downcast_integer_array, types};
use arrow_schema::{DataType, TimeUnit};

const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// Appends the text of the value at a row index to a buffer. A null appends nothing.
pub(super) type CellWriter<'a> = Box<dyn Fn(usize, &mut String) + 'a>;
/// Returns the value at a row index in nanoseconds, or `None` for a null.
pub(super) type TimeReader<'a> = Box<dyn Fn(usize) -> Option<i128> + 'a>;
/// Returns the item indexes of the list at a row index.
pub(super) type RangeReader<'a> = Box<dyn Fn(usize) -> Range<usize> + 'a>;

/// Creates the writer for `array`, or returns `None` if its type has no text form.
pub(super) fn create_cell_writer(array: &dyn Array) -> Option<CellWriter<'_>> {
    macro_rules! create_writer {
        ($array:expr, $write:expr) => {{
            let typed_array = $array;
            Box::new(move |row: usize, out: &mut String| {
                if typed_array.is_valid(row) {
                    $write(typed_array.value(row), out);
                }
            })
        }};
    }
    let writer: CellWriter<'_> = match array.data_type() {
        DataType::Null => Box::new(|_, _| {}),
        DataType::Utf8 => create_writer!(array.as_string::<i32>(), write_text),
        DataType::LargeUtf8 => create_writer!(array.as_string::<i64>(), write_text),
        DataType::Utf8View => create_writer!(array.as_string_view(), write_text),
        DataType::Binary => create_writer!(array.as_binary::<i32>(), write_bytes),
        DataType::LargeBinary => create_writer!(array.as_binary::<i64>(), write_bytes),
        DataType::BinaryView => create_writer!(array.as_binary_view(), write_bytes),
        DataType::FixedSizeBinary(_) => create_writer!(array.as_fixed_size_binary(), write_hex),
        DataType::Boolean => create_writer!(array.as_boolean(), write_scalar),
        DataType::Float32 => {
            create_writer!(array.as_primitive::<types::Float32Type>(), write_float)
        }
        DataType::Float64 => {
            create_writer!(array.as_primitive::<types::Float64Type>(), write_float)
        }
        DataType::Decimal128(..) => {
            let array = array.as_primitive::<types::Decimal128Type>();
            Box::new(move |row, out| {
                out.extend(array.is_valid(row).then(|| array.value_as_string(row)));
            })
        }
        DataType::Dictionary(..) => downcast_dictionary_array!(
            array => {
                let write_value = create_cell_writer(array.values().as_ref())?;
                Box::new(move |row: usize, out: &mut String| {
                    if let Some(key) = array.key(row) {
                        write_value(key, out);
                    }
                }) as CellWriter<'_>
            },
            _ => return None
        ),
        data_type if data_type.is_integer() => downcast_integer_array!(
            array => create_writer!(array, write_scalar) as CellWriter<'_>,
            _ => return None
        ),
        data_type => {
            let read_time = create_time_reader(array)?;
            Box::new(move |row, out| {
                if let Some(nanoseconds) = read_time(row) {
                    write_time(nanoseconds, data_type, out);
                }
            })
        }
    };
    Some(writer)
}

fn write_text(text: &str, out: &mut String) {
    out.push_str(text);
}

/// Bytes that are not UTF-8 are written in hexadecimal, so that distinct ids stay distinct.
fn write_bytes(bytes: &[u8], out: &mut String) {
    match str::from_utf8(bytes) {
        Ok(text) => out.push_str(text),
        Err(_) => write_hex(bytes, out),
    }
}

// Writing to a `String` cannot fail, so the following functions ignore the result.

fn write_hex(bytes: &[u8], out: &mut String) {
    let _ = bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}"));
}

fn write_scalar(value: impl Debug, out: &mut String) {
    let _ = write!(out, "{value:?}");
}

/// NaN is a missing value, as in pandas.
fn write_float(value: impl Debug + Copy + Into<f64>, out: &mut String) {
    if !value.into().is_nan() {
        write_scalar(value, out);
    }
}

fn write_time(nanoseconds: i128, data_type: &DataType, out: &mut String) {
    let instant = jiff::Timestamp::from_nanosecond(nanoseconds);
    let civil_time = instant.map(|instant| jiff::tz::Offset::UTC.to_datetime(instant));
    let _ = match (data_type, civil_time) {
        (DataType::Timestamp(_, Some(_)), Ok(time)) => write!(out, "{time}Z"),
        (DataType::Timestamp(_, None), Ok(time)) => write!(out, "{time}"),
        (DataType::Date32 | DataType::Date64, Ok(time)) => write!(out, "{}", time.date()),
        (DataType::Time32(_) | DataType::Time64(_), Ok(time)) => write!(out, "{}", time.time()),
        _ => write!(out, "{}", nanoseconds as f64 / NANOS_PER_SECOND as f64),
    };
}

/// Creates the reader for `array`, or returns `None` if its type is not temporal.
pub(super) fn create_time_reader(array: &dyn Array) -> Option<TimeReader<'static>> {
    let unit_nanos = match array.data_type() {
        DataType::Date32 => 86_400 * NANOS_PER_SECOND,
        DataType::Date64 => 1_000_000,
        DataType::Timestamp(unit, _)
        | DataType::Duration(unit)
        | DataType::Time32(unit)
        | DataType::Time64(unit) => match unit {
            TimeUnit::Second => NANOS_PER_SECOND,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        },
        _ => return None,
    };
    // Every temporal type is stored as a 32-bit or a 64-bit integer.
    let data = array.to_data();
    let is_narrow = data.data_type().primitive_width() == Some(4);
    Some(Box::new(move |row| {
        data.is_valid(row).then(|| match is_narrow {
            true => i128::from(data.buffer::<i32>(0)[row]) * unit_nanos,
            false => i128::from(data.buffer::<i64>(0)[row]) * unit_nanos,
        })
    }))
}

/// Returns the items of all lists in `array` and the reader of their ranges, or `None` if `array`
/// does not contain lists.
pub(super) fn split_lists(array: &dyn Array) -> Option<(&dyn Array, RangeReader<'_>)> {
    macro_rules! split {
        ($lists:expr) => {{
            let (items, offsets) = ($lists.values().as_ref(), $lists.value_offsets());
            let get_range = move |row: usize| offsets[row] as usize..offsets[row + 1] as usize;
            Some((items, Box::new(get_range) as RangeReader<'_>))
        }};
    }
    match array.data_type() {
        DataType::List(_) => split!(array.as_list::<i32>()),
        DataType::LargeList(_) => split!(array.as_list::<i64>()),
        DataType::FixedSizeList(..) => {
            let lists = array.as_fixed_size_list();
            let length = lists.value_length() as usize;
            let get_range = move |row: usize| row * length..(row + 1) * length;
            Some((lists.values().as_ref(), Box::new(get_range)))
        }
        _ => None,
    }
}
