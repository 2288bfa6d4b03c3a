//! A named formula or pattern, and its validation against an alphabet.

use std::path::PathBuf;

use hashbrown::HashMap;

use super::error::{PropertyError, quote_excerpt};
use super::formula::{Atom, Field, Formula};
use super::formula_parser::parse_formula;
use super::monitor::{MonitorState, PropertyMonitor, StepAlphabet};
use super::pattern::{OutputSplitting, Pattern};
use super::progression::compile_formula;
use crate::{Alphabet, Kind};

/// The number of names that the error for an unknown symbol lists.
const MAX_LISTED_NAMES: usize = 12;
/// The separators and the empty outputs in the models that SMBugFinder's catalogues are written for.
const USUAL_SEPARATORS: [char; 2] = ['+', '|'];
const USUAL_EMPTY_OUTPUTS: [&str; 2] = ["TIMEOUT", "NO_RESP"];

#[derive(Clone, Debug)]
enum Definition {
    Formula(Formula),
    Pattern(Pattern),
}

/// A requirement on the runs of a machine: a temporal formula that they must satisfy, or a bug
/// pattern that they must not match.
#[derive(Clone, Debug)]
pub struct Property {
    /// The name in results and errors.
    pub name: String,
    /// The meaning of a violation.
    pub description: Option<String>,
    pub(super) path: Option<PathBuf>,
    line: Option<usize>,
    definition: Definition,
}

impl Property {
    /// Parses a formula of linear temporal logic over finite traces, with past operators.
    pub fn from_formula(name: &str, text: &str) -> Result<Property, PropertyError> {
        Property::from_definition(name, None, parse_formula(text, 1).map(Definition::Formula))
    }

    /// Parses a DOT automaton in SMBugFinder's notation, whose accepting states mean a bug.
    pub fn from_pattern(
        name: &str,
        dot: &str,
        splitting: &OutputSplitting,
    ) -> Result<Property, PropertyError> {
        let pattern = Pattern::parse_pattern(dot, splitting);
        Property::from_definition(name, None, pattern.map(Definition::Pattern))
    }

    /// Parses one `name: formula` on each line. `#` starts a comment.
    pub fn parse_list(text: &str) -> Result<Vec<Property>, PropertyError> {
        let (mut properties, mut lines_by_name) = (Vec::new(), HashMap::new());
        for (line, text) in (1..).zip(text.lines()) {
            if text.trim().is_empty() || text.trim_start().starts_with('#') {
                continue;
            }
            // After an odd number of quotes, the colon is inside a string of an unnamed formula.
            let is_name =
                |name: &str| !name.trim().is_empty() && name.matches('"').count().is_multiple_of(2);
            let Some((name, formula)) = text.split_once(':').filter(|(name, _)| is_name(name))
            else {
                return Err(PropertyError::at_line(line, "expected `name: formula`"));
            };
            let formula = parse_formula(formula, name.chars().count() + 2);
            let name = name.trim();
            if let Some(first_line) = lines_by_name.insert(name, line) {
                let cause = format!(
                    "{} is also defined at line {first_line}",
                    quote_excerpt(name)
                );
                return Err(PropertyError::at_line(line, cause));
            }
            let definition = formula.map(Definition::Formula);
            properties.push(Property::from_definition(name, Some(line), definition)?);
        }
        Ok(properties)
    }

    fn from_definition(
        name: &str,
        line: Option<usize>,
        definition: Result<Definition, PropertyError>,
    ) -> Result<Property, PropertyError> {
        let definition = definition.map_err(|error| PropertyError {
            name: Some(name.to_owned()),
            line: error.line.or(line),
            ..error
        })?;
        Ok(Property {
            name: name.to_owned(),
            description: None,
            path: None,
            line,
            definition,
        })
    }

    /// Compiles the property for `alphabet`.
    ///
    /// It is an error if an `==` atom names no symbol, if no finite run could violate a formula, if
    /// a pattern is not deterministic, or if the monitor exceeds a size limit.
    pub fn build_monitor(
        &self,
        alphabet: StepAlphabet<'_>,
    ) -> Result<PropertyMonitor, PropertyError> {
        let monitor = match &self.definition {
            Definition::Formula(formula) => build_formula_monitor(formula, alphabet),
            Definition::Pattern(pattern) => pattern.build_monitor(alphabet),
        };
        monitor.map_err(|error| self.locate_error(error))
    }

    /// Returns the distinct warnings about `properties` that may hold only because they do not fit
    /// the names in `alphabet`.
    pub fn list_warnings(properties: &[Property], alphabet: StepAlphabet<'_>) -> Vec<String> {
        let mut warnings = indexmap::IndexSet::<String>::new();
        for property in properties {
            match &property.definition {
                Definition::Formula(formula) => {
                    let atoms = formula.atoms.iter();
                    let unmatched = atoms.filter(|atom| !has_match(atom, alphabet));
                    warnings.extend(unmatched.map(|atom| {
                        let (field, text) = (atom.field.get_name(), quote_excerpt(&atom.text));
                        let cause = format!("no {field} matches {text}");
                        let error = PropertyError::at_column(atom.column, cause);
                        property.locate_error(error).to_string()
                    }));
                }
                Definition::Pattern(pattern) => {
                    warnings.extend(list_splitting_warnings(
                        &pattern.splitting,
                        alphabet.outputs,
                    ));
                }
            }
        }
        warnings.into_iter().collect()
    }

    pub(super) fn locate_error(&self, error: PropertyError) -> PropertyError {
        PropertyError {
            path: self.path.clone(),
            line: error.line.or(self.line),
            name: Some(self.name.clone()),
            ..error
        }
    }
}

fn get_field_names(field: Field, alphabet: StepAlphabet<'_>) -> &Alphabet {
    match field {
        Field::Input => alphabet.inputs,
        Field::Output => alphabet.outputs,
    }
}

fn has_match(atom: &Atom, alphabet: StepAlphabet<'_>) -> bool {
    let mut names = get_field_names(atom.field, alphabet).iter_names();
    names.any(|name| atom.matches_name(name) == Ok(true))
}

fn validate_atom(atom: &Atom, alphabet: StepAlphabet<'_>) -> Result<(), PropertyError> {
    let is_output = atom.field == Field::Output;
    if is_output && alphabet.kind == Kind::Dfa {
        let cause = "a DFA has no outputs; use `input` or `event`";
        return Err(PropertyError::at_column(atom.column, cause));
    }
    let may_be_unobserved = is_output && alphabet.has_unobserved_outputs;
    if !atom.requires_symbol || may_be_unobserved || has_match(atom, alphabet) {
        return Ok(());
    }
    let names = get_field_names(atom.field, alphabet);
    let mut listed: Vec<&str> = names.iter_names().collect();
    let lowercase_text = atom.text.to_lowercase();
    listed.sort_by_cached_key(|name| !name.to_lowercase().contains(&lowercase_text));
    let listed = listed.into_iter().take(MAX_LISTED_NAMES).map(quote_excerpt);
    let ellipsis = (names.len() > MAX_LISTED_NAMES).then(|| "…".to_owned());
    let (field, text) = (atom.field.get_name(), quote_excerpt(&atom.text));
    let listed = listed.chain(ellipsis).collect::<Vec<_>>().join(", ");
    let cause = format!("there is no {field} {text}; the {field}s are {listed}");
    Err(PropertyError::at_column(atom.column, cause))
}

fn build_formula_monitor(
    formula: &Formula,
    alphabet: StepAlphabet<'_>,
) -> Result<PropertyMonitor, PropertyError> {
    for atom in &formula.atoms {
        validate_atom(atom, alphabet)?;
    }
    let is_violable = |monitor: &PropertyMonitor| {
        monitor
            .get_violation_distance(MonitorState::START)
            .is_some()
    };
    let monitor = compile_formula(formula, alphabet, false)?;
    // A formula such as `G !(output ~ "^5")` holds if no symbol of this alphabet can violate it.
    let open_alphabet = StepAlphabet {
        has_unobserved_outputs: true,
        ..alphabet
    };
    if is_violable(&monitor) || is_violable(&compile_formula(formula, open_alphabet, true)?) {
        return Ok(monitor);
    }
    Err(PropertyError::new(match alphabet.kind {
        Kind::Dfa => "no finite run could violate the formula, because every trace satisfies it",
        _ => {
            "no finite run could violate the formula, because every run has a continuation that \
             satisfies it; bound each `F` or `U` with `X` or `W`"
        }
    }))
}

fn list_splitting_warnings(splitting: &OutputSplitting, outputs: &Alphabet) -> Vec<String> {
    let mut warnings = Vec::new();
    let find_output = |is_match: fn(&&str) -> bool| outputs.iter_names().find(is_match);
    if splitting.separator.is_none()
        && let Some(output) = find_output(|name| name.contains(USUAL_SEPARATORS))
    {
        let output = quote_excerpt(output);
        warnings.push(format!(
            "patterns read the output {output} as one part; --output-separator splits it"
        ));
    }
    if splitting.empty_output.is_none()
        && let Some(output) = find_output(|name| USUAL_EMPTY_OUTPUTS.contains(name))
    {
        warnings.push(format!(
            "patterns read the output `{output}` as a reply; if it means none, pass \
             --empty-output {output}"
        ));
    }
    warnings
}
