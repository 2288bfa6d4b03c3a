//! The random moves of the annealing search over class machines.

use arrayvec::ArrayVec;
use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::class_machine::{ClassMachine, MAX_CLASSES, MAX_STATES, Row};
use super::parameters::{EXTRA_MOVE_PROBABILITY, NEW_CLASS_PROBABILITY};

/// The maximum size of the random machine in a product move.
const MAX_FACTOR_STATES: usize = 7;

/// Returns a random neighbour of `machine`, or `None` if the move exceeds a size limit.
pub(super) fn propose_neighbour(
    machine: &ClassMachine,
    rng: &mut Pcg64Mcg,
) -> Option<ClassMachine> {
    let mut editor = Editor {
        machine: machine.clone(),
        initial_state: 0,
        rng,
    };
    editor.apply_random_move()?;
    while editor.rng.random_bool(EXTRA_MOVE_PROBABILITY) {
        editor.apply_random_move()?;
    }
    editor.machine.normalize_table(editor.initial_state)?;
    Some(editor.machine)
}

struct Editor<'a> {
    machine: ClassMachine,
    initial_state: u8,
    rng: &'a mut Pcg64Mcg,
}

impl Editor<'_> {
    /// The ranges are percentages of all moves.
    fn apply_random_move(&mut self) -> Option<()> {
        match self.rng.random_range(0..100) {
            0..30 => self.retarget_transition()?,
            30..42 => self.reassign_symbol(),
            42..44 => self.merge_classes(),
            44..62 => self.split_state()?,
            62..74 => self.insert_state()?,
            74..84 => self.merge_states(),
            84..88 => self.reset_class()?,
            88..90 => self.initial_state = self.choose_state(),
            _ => self.multiply_by_random_machine()?,
        }
        Some(())
    }

    fn choose_state(&mut self) -> u8 {
        self.rng.random_range(0..self.machine.rows.len() as u8)
    }

    fn choose_symbol(&mut self) -> usize {
        self.rng.random_range(0..self.machine.classes.len())
    }

    fn choose_class(&mut self) -> usize {
        self.rng.random_range(0..self.machine.get_class_count())
    }

    /// Chooses an existing class, or creates one for a random symbol.
    fn choose_or_create_class(&mut self) -> Option<usize> {
        if self.rng.random_bool(NEW_CLASS_PROBABILITY) {
            let symbol = self.choose_symbol();
            self.machine.isolate_symbol(symbol)
        } else {
            Some(self.choose_class())
        }
    }

    /// Chooses a target for a transition out of `state`: a self-loop, the target of another state
    /// on `class`, or any state.
    fn choose_target(&mut self, state: u8, class: usize) -> u8 {
        let other = self.choose_state();
        match self.rng.random_range(0..4) {
            0 => state,
            1 => self.machine.rows[usize::from(other)][class],
            _ => other,
        }
    }

    fn retarget_from(&mut self, state: u8) -> Option<()> {
        let class = self.choose_or_create_class()?;
        self.machine.rows[usize::from(state)][class] = self.choose_target(state, class);
        Some(())
    }

    fn retarget_transition(&mut self) -> Option<()> {
        let state = self.choose_state();
        self.retarget_from(state)
    }

    fn reassign_symbol(&mut self) {
        let (symbol, class) = (self.choose_symbol(), self.choose_class());
        self.machine.assign_class(symbol, class);
    }

    fn merge_classes(&mut self) {
        let (removed, kept) = (self.choose_class(), self.choose_class());
        for symbol in 0..self.machine.classes.len() {
            if usize::from(self.machine.classes[symbol]) == removed {
                self.machine.assign_class(symbol, kept);
            }
        }
    }

    /// Makes a class loop in every state, or lead from every state that is not a sink to one target.
    fn reset_class(&mut self) -> Option<()> {
        let (class, target) = (self.choose_or_create_class()?, self.choose_state());
        let (is_loop, class_count) = (self.rng.random_bool(0.5), self.machine.get_class_count());
        for (state, row) in (0..).zip(&mut self.machine.rows) {
            let is_sink = row[..class_count].iter().all(|&next| next == state);
            row[class] = if is_loop || is_sink { state } else { target };
        }
        Some(())
    }

    /// Adds a copy of `state`, whose self-loops may stay self-loops.
    fn copy_state(&mut self, state: u8) -> Option<u8> {
        let copy = self
            .machine
            .add_state(self.machine.rows[usize::from(state)])?;
        if self.rng.random_bool(0.5) {
            let targets = self.machine.rows[usize::from(copy)].iter_mut();
            targets
                .filter(|target| **target == state)
                .for_each(|target| *target = copy);
        }
        Some(copy)
    }

    /// Redirects one transition, or all with its class and target, to a modified copy of the target.
    fn split_state(&mut self) -> Option<()> {
        let (source, class) = (
            usize::from(self.choose_state()),
            self.choose_or_create_class()?,
        );
        let target = self.machine.rows[source][class];
        let copy = self.copy_state(target)?;
        let redirects_all = self.rng.random_bool(0.3);
        for (state, row) in self.machine.rows.iter_mut().enumerate() {
            if state == source || redirects_all && row[class] == target {
                row[class] = copy;
            }
        }
        if self.rng.random_bool(0.7) {
            self.retarget_from(copy)?;
        }
        Some(())
    }

    /// Makes a transition take two steps, through a copy of its source.
    fn insert_state(&mut self) -> Option<()> {
        let (source, class) = (self.choose_state(), self.choose_class());
        let target = self.machine.rows[usize::from(source)][class];
        let copy = self.copy_state(source)?;
        let other_class = self.choose_or_create_class()?;
        let (first_class, second_class) = match self.rng.random_range(0..3) {
            0 => (class, class),
            1 => (class, other_class),
            _ => (other_class, class),
        };
        let rows = &mut self.machine.rows;
        let previous_target = rows[usize::from(source)][other_class];
        rows[usize::from(source)][class] = previous_target;
        rows[usize::from(copy)][class] = previous_target;
        rows[usize::from(source)][first_class] = copy;
        rows[usize::from(copy)][second_class] = target;
        Some(())
    }

    /// Redirects every transition into one state to another, which is often a neighbour.
    fn merge_states(&mut self) {
        let (removed, class) = (self.choose_state(), self.choose_class());
        let kept = self.choose_target(removed, class);
        let targets = self.machine.rows.iter_mut().flatten();
        for target in targets.chain([&mut self.initial_state]) {
            if *target == removed {
                *target = kept;
            }
        }
    }

    /// Returns a machine of a few states that counts one or two classes, or reacts to them at
    /// random. Each other class either loops or resets it.
    fn generate_factor(&mut self) -> Option<ArrayVec<Row, MAX_FACTOR_STATES>> {
        let [first, second] = [(); 2].map(|()| self.rng.random_range(2..=MAX_FACTOR_STATES as u8));
        let size = first.min(second);
        let reset_probability = [0.0, 0.5, 1.0][self.rng.random_range(0..3)];
        let resets: [bool; MAX_CLASSES] =
            std::array::from_fn(|_| self.rng.random_bool(reset_probability));
        let rows = (0..size).map(|state| resets.map(|is_reset| if is_reset { 0 } else { state }));
        let mut factor: ArrayVec<Row, MAX_FACTOR_STATES> = rows.collect();
        for _ in 0..self.rng.random_range(1..=2) {
            let class = self.choose_or_create_class()?;
            let shape = self.rng.random_range(0..3);
            for (state, row) in (0..).zip(&mut factor) {
                row[class] = match shape {
                    0 => (state + 1) % size,
                    1 => (state + 1).min(size - 1),
                    _ => self.rng.random_range(0..size),
                };
            }
        }
        Some(factor)
    }

    /// Replaces the machine by its product with a random factor, whose last state may stand for a
    /// state of the machine. Sinks are not duplicated.
    fn multiply_by_random_machine(&mut self) -> Option<()> {
        let factor = self.generate_factor()?;
        let exit_state = self.rng.random_bool(0.5).then(|| self.choose_state());
        let class_count = self.machine.get_class_count();
        let rows = std::mem::take(&mut self.machine.rows);
        let mut pairs = ArrayVec::<(u8, u8), MAX_STATES>::from_iter([(self.initial_state, 0)]);
        while let Some(&(state, factor_state)) = pairs.get(self.machine.rows.len()) {
            let mut row = Row::default();
            for class in 0..class_count {
                let target = rows[usize::from(state)][class];
                let is_sink = rows.len() > 1
                    && rows[usize::from(target)][..class_count]
                        .iter()
                        .all(|&next| next == target);
                let pair = match (factor[usize::from(factor_state)][class], exit_state) {
                    _ if is_sink => (target, 0),
                    (next, Some(exit)) if usize::from(next) + 1 == factor.len() => (exit, 0),
                    (next, _) => (target, next),
                };
                let index = pairs
                    .iter()
                    .position(|&known| known == pair)
                    .unwrap_or(pairs.len());
                if index == pairs.len() {
                    pairs.try_push(pair).ok()?;
                }
                row[class] = index as u8;
            }
            self.machine.rows.push(row);
        }
        self.initial_state = 0;
        Some(())
    }
}
