//! A parsed formula, and the truth values of its atoms on names.

use fancy_regex::Regex;

use super::error::{PropertyError, quote_excerpt};
use super::monitor::SymbolClasses;
use crate::Alphabet;

/// With up to this many regular expressions on a field, an unobserved name may match any subset of
/// them. With more, it may match none, any one, or all.
const MAX_COMBINED_REGEXES: usize = 6;

/// An operator, whose operands are indices of earlier nodes. The other operators are defined by
/// these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    True,
    /// An index into [`Formula::atoms`].
    Atom(usize),
    Not(usize),
    And(usize, usize),
    Next(usize),
    Until(usize, usize),
    Yesterday(usize),
    Since(usize, usize),
}

/// The part of a step that an atom tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Field {
    Input,
    Output,
}

impl Field {
    pub(super) fn get_name(self) -> &'static str {
        match self {
            Field::Input => "input",
            Field::Output => "output",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Atom {
    pub(super) field: Field,
    /// The name, or the source of `regex`.
    pub(super) text: String,
    pub(super) regex: Option<Regex>,
    /// Whether the atom occurs with `==`, so that its name must be in the alphabet.
    pub(super) requires_symbol: bool,
    /// The column of its first string literal.
    pub(super) column: usize,
}

impl Atom {
    pub(super) fn matches_name(&self, name: &str) -> Result<bool, PropertyError> {
        let Some(regex) = &self.regex else {
            return Ok(self.text == name);
        };
        regex.is_match(name).map_err(|error| {
            let cause = format!("cannot match {}: {error}", quote_excerpt(name));
            PropertyError::at_column(self.column, cause)
        })
    }
}

/// A formula as a list of its distinct subformulas.
#[derive(Clone, Debug)]
pub(super) struct Formula {
    pub(super) nodes: Vec<Node>,
    pub(super) root: usize,
    pub(super) atoms: Vec<Atom>,
}

/// The indices of the atoms that are true, in ascending order.
pub(super) type Valuation = Vec<usize>;

impl Formula {
    /// Partitions `names` by the atoms on `field` that they satisfy. If `is_open`, there are also
    /// classes for names that are not in `names`.
    pub(super) fn classify_names(
        &self,
        field: Field,
        names: &Alphabet,
        is_open: bool,
    ) -> Result<SymbolClasses<Valuation>, PropertyError> {
        let atoms = self.atoms.iter().enumerate();
        let atoms: Vec<_> = atoms.filter(|(_, atom)| atom.field == field).collect();
        let evaluate_atoms = |name: &str| -> Result<Valuation, PropertyError> {
            let mut valuation = Valuation::new();
            for &(index, atom) in &atoms {
                valuation.extend(atom.matches_name(name)?.then_some(index));
            }
            Ok(valuation)
        };
        let valuations = names.iter_names().map(evaluate_atoms);
        let mut classes = valuations.collect::<Result<SymbolClasses<_>, _>>()?;
        if !is_open {
            return Ok(classes);
        }
        let mut regex_indices = Valuation::new();
        for &(index, atom) in &atoms {
            match atom.regex {
                Some(_) => regex_indices.push(index),
                None => classes.effects.extend([evaluate_atoms(&atom.text)?]),
            }
        }
        let mut subsets = vec![Valuation::new()];
        for &index in &regex_indices {
            if regex_indices.len() <= MAX_COMBINED_REGEXES {
                let subset_count = subsets.len();
                subsets.extend_from_within(..);
                subsets[subset_count..]
                    .iter_mut()
                    .for_each(|it| it.push(index));
            } else {
                subsets.push(vec![index]);
            }
        }
        classes.effects.extend(subsets);
        classes.effects.insert(regex_indices);
        Ok(classes)
    }
}
