//! Converts a Python list of traces to an Arrow table, without running Python code for each event.

use std::sync::Arc;

use arrow_array::builder::{BooleanBuilder, LargeListBuilder, StringBuilder, UInt32Builder};
use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{Array, ArrayRef, DictionaryArray, LargeListArray, RecordBatch};
use arrow_schema::Field;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyString, PyTuple};

use crate::error::convert_error;

/// The number of recently seen objects whose index is found without hashing them.
const CACHE_SLOT_COUNT: usize = 256;

/// A table with the columns `events` and `label`.
#[pyclass(frozen, module = "statelearn._native")]
pub(crate) struct TraceTable(pub(crate) RecordBatch);

/// Assigns consecutive indices to distinct hashable values.
struct ValueInterner<'py> {
    indices: Bound<'py, PyDict>,
    /// Indexed by address. Each entry keeps its object alive, so that the address is not reused.
    cache: Vec<Option<(Bound<'py, PyAny>, u32)>>,
}

impl<'py> ValueInterner<'py> {
    fn intern_value(&mut self, value: Borrowed<'_, 'py, PyAny>) -> PyResult<u32> {
        let slot = &mut self.cache[value.as_ptr().addr() / 16 % CACHE_SLOT_COUNT];
        if let Some((cached, index)) = slot
            && cached.is(value)
        {
            return Ok(*index);
        }
        let index = match self.indices.get_item(value)? {
            Some(index) => index.extract()?,
            None => {
                let index = u32::try_from(self.indices.len())?;
                self.indices.set_item(value, index)?;
                index
            }
        };
        *slot = Some((value.to_owned(), index));
        Ok(index)
    }
}

/// Returns the table of `items`, or `None` if one is a dict. `names` maps each event to its name,
/// and adds missing keys.
#[pyfunction]
pub(crate) fn build_trace_table(
    items: &Bound<'_, PyList>,
    names: &Bound<'_, PyAny>,
) -> PyResult<Option<TraceTable>> {
    let mut interner = ValueInterner {
        indices: PyDict::new(items.py()),
        cache: vec![None; CACHE_SLOT_COUNT],
    };
    let mut words = LargeListBuilder::new(UInt32Builder::new());
    let mut labels = BooleanBuilder::with_capacity(items.len());
    for item in items {
        if item.is_instance_of::<PyDict>() {
            return Ok(None);
        }
        let (word, label) = split_label(item)?;
        if let Ok(word) = word.cast_exact::<PyTuple>() {
            for event in word.iter_borrowed() {
                words.values().append_value(interner.intern_value(event)?);
            }
        } else {
            for event in word.try_iter()? {
                (words.values()).append_value(interner.intern_value(event?.as_borrowed())?);
            }
        }
        words.append(true);
        labels.append_value(label.unwrap_or(true));
    }
    let mut event_names = StringBuilder::new();
    for value in interner.indices.keys() {
        event_names.append_value(names.get_item(value)?.cast::<PyString>()?.to_str()?);
    }
    let (_, offsets, indices, _) = words.finish().into_parts();
    let indices = indices.as_primitive::<UInt32Type>().clone();
    let events = DictionaryArray::new(indices, Arc::new(event_names.finish()));
    let field = Arc::new(Field::new_list_field(events.data_type().clone(), false));
    let events = LargeListArray::new(field, offsets, Arc::new(events), None);
    let columns: [(&str, ArrayRef); 2] = [
        ("events", Arc::new(events)),
        ("label", Arc::new(labels.finish())),
    ];
    let table = RecordBatch::try_from_iter(columns).map_err(convert_error)?;
    Ok(Some(TraceTable(table)))
}

/// Returns the word and the label of a pair such as `(["a"], 1)`. Any other `item`, such as
/// `("a", 1)`, is a word without a label.
#[pyfunction]
pub(crate) fn split_label(item: Bound<'_, PyAny>) -> PyResult<(Bound<'_, PyAny>, Option<bool>)> {
    let is_sequence = |value: &Bound<'_, PyAny>| {
        value.is_instance_of::<PyTuple>() || value.is_instance_of::<PyList>()
    };
    if !is_sequence(&item) || item.len()? != 2 {
        return Ok((item, None));
    }
    let (word, label) = (item.get_item(0)?, item.get_item(1)?);
    // NumPy's bool is not a subclass of Python's, but has the same name.
    let is_pair = if label.is_instance_of::<PyBool>()
        || matches!(label.get_type().name()?.to_str()?, "bool" | "bool_")
    {
        is_sequence(&word) || word.hasattr("__iter__")?
    } else {
        is_sequence(&word) && label.is_instance_of::<PyInt>() && (label.eq(0)? || label.eq(1)?)
    };
    Ok(match is_pair {
        true => (word, Some(label.is_truthy()?)),
        false => (item, None),
    })
}
