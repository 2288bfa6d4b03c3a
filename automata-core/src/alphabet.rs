//! Interned names.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

/// An input, output or event: the index of its name in an [`Alphabet`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub u32);

impl Symbol {
    /// The output of a DFA's rejecting states, named `0`.
    pub const REJECT: Symbol = Symbol(0);
    /// The output of a DFA's accepting states, named `1`.
    pub const ACCEPT: Symbol = Symbol(1);

    /// The symbol as an index into a table.
    #[inline]
    pub fn as_index(self) -> usize {
        self.0 as usize
    }
}

/// A name that hashes as its bytes, so that a parser can look one up before validating it.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Name(Box<str>);

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_bytes().hash(state);
    }
}

impl Borrow<[u8]> for Name {
    fn borrow(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

/// Distinct names, numbered in insertion order. A name is opaque text.
#[derive(Clone, Debug, Default)]
pub struct Alphabet {
    names: IndexSet<Name, DefaultHashBuilder>,
}

impl Alphabet {
    /// An alphabet with no names.
    pub fn new() -> Alphabet {
        Alphabet::default()
    }

    /// The outputs of every DFA: [`Symbol::REJECT`] and [`Symbol::ACCEPT`].
    pub fn new_dfa_outputs() -> Alphabet {
        Alphabet::from_iter(["0", "1"])
    }

    /// Returns the symbol for `name`, inserting `name` if it is new.
    #[inline]
    pub fn intern_name(&mut self, name: &str) -> Symbol {
        self.get_symbol(name)
            .unwrap_or_else(|| Symbol(self.names.insert_full(Name(name.into())).0 as u32))
    }

    /// The symbol for `name`, given as text or as bytes, if the alphabet has it.
    #[inline]
    pub fn get_symbol(&self, name: impl AsRef<[u8]>) -> Option<Symbol> {
        let index = self.names.get_index_of(name.as_ref())?;
        Some(Symbol(index as u32))
    }

    /// The name of `symbol`.
    ///
    /// # Panics
    /// If the symbol comes from a larger alphabet.
    #[inline]
    pub fn get_name(&self, symbol: Symbol) -> &str {
        &self.names[symbol.as_index()].0
    }

    /// Returns the name of each symbol in `word`.
    pub fn spell(&self, word: &[Symbol]) -> Vec<String> {
        word.iter().map(|&s| self.get_name(s).to_owned()).collect()
    }

    /// The number of names.
    #[inline]
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there are no names.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Every symbol, in order.
    pub fn iter_symbols(&self) -> impl ExactSizeIterator<Item = Symbol> + Clone + use<> {
        (0..self.len() as u32).map(Symbol)
    }

    /// Every name, in the order of the symbols.
    pub fn iter_names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.names.iter().map(|name| &*name.0)
    }

    /// Whether the names are in byte order.
    pub(crate) fn is_sorted(&self) -> bool {
        self.iter_names().is_sorted()
    }

    /// The same names in byte order.
    pub fn to_sorted(&self) -> Alphabet {
        let mut names = self.names.clone();
        names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Alphabet { names }
    }

    /// Maps each symbol of `self` to the symbol with the same name in `other`, if there is one.
    pub fn build_symbol_map(&self, other: &Alphabet) -> Vec<Option<Symbol>> {
        self.iter_names()
            .map(|name| other.get_symbol(name))
            .collect()
    }

    /// Maps each symbol of `self` to its symbol in `other`, inserting missing names into `other`.
    pub fn intern_into(&self, other: &mut Alphabet) -> Vec<Symbol> {
        self.iter_names()
            .map(|name| other.intern_name(name))
            .collect()
    }
}

/// Alphabets are equal when they assign the same symbols to the same names.
impl PartialEq for Alphabet {
    fn eq(&self, other: &Alphabet) -> bool {
        self.names.as_slice() == other.names.as_slice()
    }
}

impl Eq for Alphabet {}

impl<S: AsRef<str>> FromIterator<S> for Alphabet {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Alphabet {
        let names = names.into_iter().map(|name| Name(name.as_ref().into()));
        Alphabet {
            names: names.collect(),
        }
    }
}
