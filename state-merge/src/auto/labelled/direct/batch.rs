//! Runs many labelled words through a class machine at once, with byte shuffles.
//!
//! The instruction set is chosen at run time. A shuffle looks up 16 table entries for every word of
//! a block, so a step costs one shuffle for each 16 entries of the table.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x64};

use super::class_machine::{ClassMachine, MAX_STATES, MAX_TABLE_ENTRIES};

/// The number of words in a block.
const LANE_COUNT: usize = 64;
/// The number of table entries that one shuffle addresses.
const CHUNK_SIZE: usize = 16;
/// The symbol, and the class, after the end of a word.
const PADDING: u8 = u8::MAX;

/// One position of every word in a block.
type Column = [u8; LANE_COUNT];
type Table = [[u8; CHUNK_SIZE]; MAX_TABLE_ENTRIES / CHUNK_SIZE];

/// For each state, the numbers of negative and positive words that end in it.
pub(super) type LabelCounts = [[u32; 2]; MAX_STATES];

/// A word over byte-sized symbols, and whether it is positive.
pub(super) type LabelledWord = (Vec<u8>, bool);

struct Block {
    min_length: usize,
    max_length: usize,
    /// One bit for each lane that holds a negative word, and for each that holds a positive one.
    label_masks: [u64; 2],
}

/// Words sorted by length and transposed in blocks.
pub(super) struct WordBatch {
    blocks: Vec<Block>,
    symbols: Vec<Column>,
    level: Level,
}

/// The columns of a [`WordBatch`] with each symbol replaced by its class.
#[derive(Default)]
pub(super) struct ClassColumns(Vec<Column>);

impl WordBatch {
    pub(super) fn new(words: &[LabelledWord], level: Level) -> WordBatch {
        let mut words: Vec<&LabelledWord> = words.iter().collect();
        words.sort_by_key(|(word, _)| word.len());
        let mut batch = WordBatch {
            blocks: Vec::new(),
            symbols: Vec::new(),
            level,
        };
        for block_words in words.chunks(LANE_COUNT) {
            let mut block = Block {
                min_length: block_words[0].0.len(),
                max_length: block_words[block_words.len() - 1].0.len(),
                label_masks: [0; 2],
            };
            let start = batch.symbols.len();
            batch
                .symbols
                .resize(start + block.max_length, [PADDING; LANE_COUNT]);
            for (lane, (word, is_positive)) in block_words.iter().enumerate() {
                block.label_masks[usize::from(*is_positive)] |= 1 << lane;
                for (column, &symbol) in batch.symbols[start..].iter_mut().zip(word) {
                    column[lane] = symbol;
                }
            }
            batch.blocks.push(block);
        }
        batch
    }

    /// The number of vector steps in one evaluation.
    pub(super) fn get_column_count(&self) -> usize {
        self.symbols.len()
    }

    /// Fills `columns` with the classes of `machine`.
    pub(super) fn map_classes(&self, machine: &ClassMachine, columns: &mut ClassColumns) {
        let mut table: Table = [[PADDING; CHUNK_SIZE]; _];
        table.as_flattened_mut()[..machine.classes.len()].copy_from_slice(&machine.classes);
        let chunks = &table[..machine.classes.len().div_ceil(CHUNK_SIZE)];
        columns.0.resize(self.symbols.len(), [0; LANE_COUNT]);
        dispatch!(self.level, simd => map_columns(simd, chunks, &self.symbols, &mut columns.0));
    }

    /// Counts the labels that end in each state. `columns` must hold the classes of `machine`.
    pub(super) fn count_labels(
        &self,
        machine: &ClassMachine,
        columns: &ClassColumns,
    ) -> LabelCounts {
        // States are premultiplied by the class count, so a table index is state plus class.
        let class_count = machine.get_class_count();
        let mut table: Table = Default::default();
        for (entries, row) in table
            .as_flattened_mut()
            .chunks_mut(class_count)
            .zip(&machine.rows)
        {
            for (entry, &target) in entries.iter_mut().zip(row) {
                *entry = target * class_count as u8;
            }
        }
        dispatch!(self.level, simd => match (machine.rows.len() * class_count).div_ceil(CHUNK_SIZE) {
            // A constant chunk count lets the compiler keep a small table in registers.
            1 => self.run_blocks(simd, &table[..1], machine, columns),
            2 => self.run_blocks(simd, &table[..2], machine, columns),
            3 => self.run_blocks(simd, &table[..3], machine, columns),
            4 => self.run_blocks(simd, &table[..4], machine, columns),
            chunk_count => self.run_blocks(simd, &table[..chunk_count], machine, columns),
        })
    }

    #[inline(always)]
    fn run_blocks<S: Simd>(
        &self,
        simd: S,
        chunks: &[[u8; CHUNK_SIZE]],
        machine: &ClassMachine,
        columns: &ClassColumns,
    ) -> LabelCounts {
        let mut counts: LabelCounts = [[0; 2]; _];
        let mut remaining = &columns.0[..];
        for block in &self.blocks {
            let block_columns;
            (block_columns, remaining) = remaining.split_at(block.max_length);
            let (full_columns, padded_columns) = block_columns.split_at(block.min_length);
            let mut states = u8x64::splat(simd, 0);
            for column in full_columns {
                states = look_up_bytes(simd, chunks, states + u8x64::from_slice(simd, column));
            }
            for column in padded_columns {
                let classes = u8x64::from_slice(simd, column);
                let targets = look_up_bytes(simd, chunks, states + classes);
                states = classes.simd_eq(PADDING).select(states, targets);
            }
            for (state, counts) in counts[..machine.rows.len()].iter_mut().enumerate() {
                let lanes = states
                    .simd_eq((state * machine.get_class_count()) as u8)
                    .to_bitmask();
                counts[0] += (lanes & block.label_masks[0]).count_ones();
                counts[1] += (lanes & block.label_masks[1]).count_ones();
            }
        }
        counts
    }
}

#[inline(always)]
fn map_columns<S: Simd>(
    simd: S,
    chunks: &[[u8; CHUNK_SIZE]],
    symbols: &[Column],
    classes: &mut [Column],
) {
    for (symbols, classes) in symbols.iter().zip(classes) {
        let symbols = u8x64::from_slice(simd, symbols);
        let mapped = look_up_bytes(simd, chunks, symbols);
        symbols
            .simd_eq(PADDING)
            .select(symbols, mapped)
            .store_slice(classes);
    }
}

/// Looks up each index in the concatenation of `chunks`. An index past their end gives any entry.
#[inline(always)]
fn look_up_bytes<S: Simd>(simd: S, chunks: &[[u8; CHUNK_SIZE]], indices: u8x64<S>) -> u8x64<S> {
    let (offsets, chunk_starts) = (indices & 0x0f, indices & 0xf0);
    let mut result = indices;
    for (chunk_index, chunk) in chunks.iter().enumerate() {
        let entries = u8x64::block_splat(u8x16::from_slice(simd, chunk));
        let entries = entries.swizzle_dyn_within_blocks(offsets);
        result = match chunk_index {
            0 => entries,
            _ => chunk_starts
                .simd_eq((chunk_index * CHUNK_SIZE) as u8)
                .select(entries, result),
        };
    }
    result
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64Mcg;

    use super::super::moves::propose_neighbour;
    use super::*;

    #[test]
    fn count_labels_matches_scalar_run() {
        let rng = &mut Pcg64Mcg::seed_from_u64(1);
        let mut max_table_size = 0;
        for symbol_count in [1, 3, 17, 64, 255] {
            let words: Vec<LabelledWord> = (0..150)
                .map(|_| {
                    let word =
                        (0..rng.random_range(0..12)).map(|_| rng.random_range(0..symbol_count));
                    (word.collect(), rng.random())
                })
                .collect();
            let batches =
                [Level::new(), Level::baseline()].map(|level| WordBatch::new(&words, level));
            let mut machine = ClassMachine::new(symbol_count.into());
            for _ in 0..60 {
                for _ in 0..10 {
                    machine = propose_neighbour(&machine, rng).unwrap_or(machine);
                }
                max_table_size = max_table_size.max(machine.rows.len() * machine.get_class_count());
                let mut expected: LabelCounts = [[0; 2]; _];
                for (word, is_positive) in &words {
                    expected[usize::from(machine.run_word(word))][usize::from(*is_positive)] += 1;
                }
                for batch in &batches {
                    let mut columns = ClassColumns::default();
                    batch.map_classes(&machine, &mut columns);
                    assert_eq!(batch.count_labels(&machine, &columns), expected);
                }
            }
        }
        assert!(max_table_size > MAX_TABLE_ENTRIES / 2);
    }
}
