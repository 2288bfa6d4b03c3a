//! A refinable partition. A split takes time proportional to the number of marked elements.

#[derive(Clone, Copy)]
struct Block {
    start: u32,
    /// Marked elements lie in `start..first_unmarked`.
    first_unmarked: u32,
    end: u32,
}

#[derive(Clone, Copy, Default)]
struct ElementLocation {
    position: u32,
    block: u32,
}

/// Disjoint blocks of the numbers below a bound.
pub(crate) struct Partition {
    elements: Vec<u32>,
    locations: Vec<ElementLocation>,
    blocks: Vec<Block>,
    marked_blocks: Vec<u32>,
}

impl Partition {
    /// Groups `elements`, all below `bound`, by `key`.
    pub(crate) fn new(mut elements: Vec<u32>, bound: usize, key: impl Fn(u32) -> u64) -> Partition {
        elements.sort_by_cached_key(|&element| key(element));
        let mut locations = vec![ElementLocation::default(); bound];
        let mut blocks = Vec::new();
        let mut start = 0;
        for group in elements.chunk_by(|&a, &b| key(a) == key(b)) {
            let block = blocks.len() as u32;
            for (position, &element) in (start..).zip(group) {
                locations[element as usize] = ElementLocation { position, block };
            }
            let end = start + group.len() as u32;
            blocks.push(Block {
                start,
                first_unmarked: start,
                end,
            });
            start = end;
        }
        Partition {
            elements,
            locations,
            blocks,
            marked_blocks: Vec::new(),
        }
    }

    pub(crate) fn get_block_count(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn get_block_index(&self, element: u32) -> usize {
        self.locations[element as usize].block as usize
    }

    pub(crate) fn get_members(&self, block: usize) -> &[u32] {
        let Block { start, end, .. } = self.blocks[block];
        &self.elements[start as usize..end as usize]
    }

    /// Separates the elements of `splitter`, which must be distinct, from the rest of their blocks.
    /// The smaller part of a block gets the new index, which gives minimisation its O(m log n)
    /// bound.
    pub(crate) fn split_blocks(&mut self, splitter: impl Iterator<Item = u32>) {
        splitter.for_each(|element| self.mark_element(element));
        while let Some(block_index) = self.marked_blocks.pop() {
            let new_block_index = self.blocks.len() as u32;
            let block = &mut self.blocks[block_index as usize];
            let Block {
                start,
                first_unmarked: middle,
                end,
            } = *block;
            let smaller = if middle - start <= end - middle {
                block.start = middle;
                start..middle
            } else {
                block.end = middle;
                middle..end
            };
            block.first_unmarked = block.start;
            if smaller.is_empty() {
                continue;
            }
            for position in smaller.clone() {
                self.locations[self.elements[position as usize] as usize].block = new_block_index;
            }
            self.blocks.push(Block {
                start: smaller.start,
                first_unmarked: smaller.start,
                end: smaller.end,
            });
        }
    }

    fn mark_element(&mut self, element: u32) {
        let location = self.locations[element as usize];
        let block = &mut self.blocks[location.block as usize];
        if block.first_unmarked == block.start {
            self.marked_blocks.push(location.block);
        }
        let displaced = self.elements[block.first_unmarked as usize];
        self.elements
            .swap(location.position as usize, block.first_unmarked as usize);
        self.locations[displaced as usize].position = location.position;
        self.locations[element as usize].position = block.first_unmarked;
        block.first_unmarked += 1;
    }
}
