//! Reads a column of lists as sequences of symbols.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use automata_core::Symbol;

use super::cells::{CellWriter, RangeReader, create_cell_writer, split_lists};
use crate::Error;

pub(super) struct ListReader<'a> {
    lists: &'a dyn Array,
    get_range: RangeReader<'a>,
    /// The index of the first item of the first list. A slice shares the items of the whole column.
    first_item: usize,
    /// Whether each item from `first_item` on is null. It is empty if none is.
    is_null: Vec<bool>,
    write_item: CellWriter<'a>,
    /// The key of each item from `first_item` on. It is empty unless they are dictionary-encoded.
    keys: Vec<usize>,
    /// The symbol of each key that has occurred.
    key_symbols: Vec<Option<Symbol>>,
    name: String,
}

impl<'a> ListReader<'a> {
    /// Returns `None` if `lists` is empty, or does not contain lists of a supported type.
    pub(super) fn new(lists: &'a dyn Array) -> Option<Self> {
        let (items, get_range) = split_lists(lists)?;
        let end = get_range(lists.len().checked_sub(1)?).end;
        let first_item = get_range(0).start;
        let used_items = items.slice(first_item, end - first_item);
        let nulls = (used_items.logical_nulls()).filter(|nulls| nulls.null_count() > 0);
        let dictionary =
            (used_items.as_any_dictionary_opt()).filter(|array| !array.values().is_empty());
        Some(Self {
            lists,
            get_range,
            first_item,
            is_null: nulls.map_or_default(|nulls| nulls.iter().map(|is_valid| !is_valid).collect()),
            write_item: create_cell_writer(items)?,
            keys: dictionary.map_or_default(|array| array.normalized_keys()),
            key_symbols: vec![None; dictionary.map_or(0, |array| array.values().len())],
            name: String::new(),
        })
    }

    /// Replaces `symbols` with those of the list in `row`, whose line number is `line`.
    pub(super) fn read_symbols(
        &mut self,
        row: usize,
        line: u64,
        symbols: &mut Vec<Symbol>,
        mut intern_name: impl FnMut(&str) -> Symbol,
    ) -> Result<(), Error> {
        let items = (self.get_range)(row);
        let offsets = items.start - self.first_item..items.end - self.first_item;
        let has_null_item = (self.is_null.get(offsets)).is_some_and(|nulls| nulls.contains(&true));
        if self.lists.is_null(row) || has_null_item {
            let message = "the list is null or contains a null; filter out the nulls";
            return Err(Error::at(line, message));
        }
        symbols.clear();
        symbols.extend(items.map(|item| {
            let mut intern_item = || {
                self.name.clear();
                (self.write_item)(item, &mut self.name);
                intern_name(&self.name)
            };
            match self.keys.get(item - self.first_item) {
                Some(&key) => *self.key_symbols[key].get_or_insert_with(intern_item),
                None => intern_item(),
            }
        }));
        Ok(())
    }
}
