//! Reads a line-based source in blocks, which other threads scan while earlier ones are consumed.

use std::ops::ControlFlow;

use super::Input;
use crate::Error;

/// The number of blocks that are scanned concurrently. Each has about 64 KiB.
const BLOCKS_PER_BATCH: usize = 8;

#[derive(Default)]
struct Block<T> {
    first_line: u64,
    text: String,
    scanned: T,
}

/// Calls `scan` with the text of each block of complete lines, on any thread, and then `consume`
/// with the block's first line number, its text and that result, in input order. `scan` receives a
/// value that it filled earlier, and must reset it. In a live read, each block is one line.
///
/// If `consume` breaks with an offset in its block, the text from there on stays in `input`.
pub(crate) fn for_each_block<T: Default + Send>(
    input: &mut Input<'_>,
    scan: impl Fn(&str, &mut T) + Sync,
    mut consume: impl FnMut(u64, &str, &T) -> Result<ControlFlow<usize>, Error>,
) -> Result<(), Error> {
    // A short input does not repay starting the thread pool.
    let mut block = Block::<T>::default();
    let mut block_count = 0;
    while input.is_live() || block_count < BLOCKS_PER_BATCH || rayon::current_num_threads() == 1 {
        let Some(first_line) = input.take_lines(&mut block.text)? else {
            return Ok(());
        };
        scan(&block.text, &mut block.scanned);
        if let ControlFlow::Break(offset) = consume(first_line, &block.text, &block.scanned)? {
            input.restore_text(&block.text[offset..]);
            return Ok(());
        }
        block_count += 1;
    }
    let (mut scanned_batch, mut unscanned_batch) = (Vec::<Block<T>>::new(), Vec::<Block<T>>::new());
    // A read error is reported after the preceding lines, whose own errors take priority.
    let mut read_outcome = read_batch(input, &mut unscanned_batch);
    while !(scanned_batch.is_empty() && unscanned_batch.is_empty()) {
        let unconsumed_text = rayon::in_place_scope(|scope| {
            for block in &mut unscanned_batch {
                scope.spawn(|_| scan(&block.text, &mut block.scanned));
            }
            for (index, block) in scanned_batch.iter().enumerate() {
                let flow = consume(block.first_line, &block.text, &block.scanned)?;
                if let ControlFlow::Break(offset) = flow {
                    return Ok(Some(join_texts(&scanned_batch[index..]).split_off(offset)));
                }
            }
            match read_outcome {
                Ok(()) => read_outcome = read_batch(input, &mut scanned_batch),
                Err(_) => scanned_batch.clear(),
            }
            Ok::<_, Error>(None)
        })?;
        if let Some(text) = unconsumed_text {
            input.restore_text(&(text + &join_texts(&unscanned_batch)));
            break;
        }
        std::mem::swap(&mut scanned_batch, &mut unscanned_batch);
    }
    read_outcome
}

fn join_texts<T>(blocks: &[Block<T>]) -> String {
    blocks.iter().map(|block| block.text.as_str()).collect()
}

/// Refills `batch`. It is shorter than [`BLOCKS_PER_BATCH`] at the end of `input` or after an error.
fn read_batch<T: Default>(input: &mut Input<'_>, batch: &mut Vec<Block<T>>) -> Result<(), Error> {
    batch.resize_with(BLOCKS_PER_BATCH, Block::default);
    for index in 0..BLOCKS_PER_BATCH {
        match input.take_lines(&mut batch[index].text) {
            Ok(Some(first_line)) => batch[index].first_line = first_line,
            outcome => {
                batch.truncate(index);
                return outcome.map(drop);
            }
        }
    }
    Ok(())
}
