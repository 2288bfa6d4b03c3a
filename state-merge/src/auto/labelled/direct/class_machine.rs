//! A small complete DFA whose symbols are grouped into classes.

use arrayvec::ArrayVec;

/// The maximum number of states. A state index must fit a byte.
pub(super) const MAX_STATES: usize = 40;
/// The maximum number of symbol classes.
pub(super) const MAX_CLASSES: usize = 12;
/// The maximum of states times classes: the table must be addressable by a byte shuffle.
pub(super) const MAX_TABLE_ENTRIES: usize = 256;
/// The maximum alphabet size. A symbol must fit a byte, and one value is reserved for padding.
pub(super) const MAX_SYMBOLS: usize = 255;

/// The target of one state for each class.
pub(super) type Row = [u8; MAX_CLASSES];

/// A transition table of state by class. State 0 is the initial state. Labels are not stored: each
/// state takes the majority label of the traces that end in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ClassMachine {
    pub(super) rows: ArrayVec<Row, MAX_STATES>,
    /// The class of each symbol.
    pub(super) classes: ArrayVec<u8, MAX_SYMBOLS>,
    /// The number of symbols in each class.
    pub(super) class_sizes: ArrayVec<u8, MAX_CLASSES>,
}

impl ClassMachine {
    /// Creates the machine with one state and one class.
    pub(super) fn new(symbol_count: usize) -> ClassMachine {
        ClassMachine {
            rows: ArrayVec::from_iter([Row::default()]),
            classes: std::iter::repeat_n(0, symbol_count).collect(),
            class_sizes: ArrayVec::from_iter([symbol_count as u8]),
        }
    }

    pub(super) fn get_class_count(&self) -> usize {
        self.class_sizes.len()
    }

    pub(super) fn get_target(&self, state: u8, symbol: u8) -> u8 {
        self.rows[usize::from(state)][usize::from(self.classes[usize::from(symbol)])]
    }

    /// Returns the state in which `word` ends.
    pub(super) fn run_word(&self, word: &[u8]) -> u8 {
        word.iter()
            .fold(0, |state, &symbol| self.get_target(state, symbol))
    }

    /// Appends a state, and returns its index. Returns `None` at [`MAX_STATES`].
    pub(super) fn add_state(&mut self, row: Row) -> Option<u8> {
        self.rows.try_push(row).ok()?;
        Some(self.rows.len() as u8 - 1)
    }

    /// Moves `symbol` to a class of its own with the same transitions, and returns that class.
    /// Returns `None` at [`MAX_CLASSES`].
    pub(super) fn isolate_symbol(&mut self, symbol: usize) -> Option<usize> {
        let (old_class, new_class) = (usize::from(self.classes[symbol]), self.get_class_count());
        if self.class_sizes[old_class] == 1 {
            return Some(old_class);
        }
        self.class_sizes.try_push(0).ok()?;
        self.rows
            .iter_mut()
            .for_each(|row| row[new_class] = row[old_class]);
        self.assign_class(symbol, new_class);
        Some(new_class)
    }

    /// Moves `symbol` to `class`. Its previous class may become empty until `normalize_table`.
    pub(super) fn assign_class(&mut self, symbol: usize, class: usize) {
        self.class_sizes[usize::from(self.classes[symbol])] -= 1;
        self.class_sizes[class] += 1;
        self.classes[symbol] = class as u8;
    }

    /// Makes `initial_state` state 0, and removes empty classes and unreachable states. Returns
    /// `None` if the table then exceeds [`MAX_TABLE_ENTRIES`].
    pub(super) fn normalize_table(&mut self, initial_state: u8) -> Option<()> {
        while let Some(empty) = self.class_sizes.iter().position(|&size| size == 0) {
            self.class_sizes.swap_remove(empty);
            let last = self.get_class_count();
            self.rows.iter_mut().for_each(|row| row[empty] = row[last]);
            let moved = self
                .classes
                .iter_mut()
                .filter(|class| usize::from(**class) == last);
            moved.for_each(|class| *class = empty as u8);
        }
        let mut new_indices = [u8::MAX; MAX_STATES];
        new_indices[usize::from(initial_state)] = 0;
        let mut rows = ArrayVec::from_iter([self.rows[usize::from(initial_state)]]);
        let mut state = 0;
        while state < rows.len() {
            for class in 0..self.get_class_count() {
                let target = usize::from(rows[state][class]);
                if new_indices[target] == u8::MAX {
                    new_indices[target] = rows.len() as u8;
                    rows.push(self.rows[target]);
                }
                rows[state][class] = new_indices[target];
            }
            state += 1;
        }
        self.rows = rows;
        (self.rows.len() * self.get_class_count() <= MAX_TABLE_ENTRIES).then_some(())
    }
}
