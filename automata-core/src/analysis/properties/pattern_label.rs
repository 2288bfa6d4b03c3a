//! The edge labels of SMBugFinder's patterns, each of which denotes a set of symbols.

use fancy_regex::{Expr, Regex};

use super::error::quote_excerpt;

pub(super) const INPUT_PREFIX: &str = "I_";
pub(super) const OUTPUT_PREFIX: &str = "O_";

/// How a label matches a symbol. An explicit match takes priority over one by `other`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MatchKind {
    Other,
    Explicit,
}

#[derive(Clone, Debug)]
enum Term {
    /// Symbols with their prefixes.
    Symbols(Vec<String>),
    Filter(Regex),
    /// Any symbol with this prefix.
    Other(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SetOperator {
    Union,
    Difference,
}

/// Set operations that are applied from left to right, starting with the empty set.
#[derive(Clone, Debug)]
pub(super) struct PatternLabel(Vec<(SetOperator, Term)>);

impl PatternLabel {
    pub(super) fn parse_label(text: &str) -> Result<PatternLabel, String> {
        let has_parameter = text
            .split_once('[')
            .is_some_and(|(_, parameters)| parameters.contains(":=") || parameters.contains("=="));
        if has_parameter || text.contains(" where ") {
            return Err("parametric patterns are not supported".to_owned());
        }
        let (mut terms, mut operator) = (Vec::new(), SetOperator::Union);
        let mut remaining_text = text.trim();
        loop {
            let (term, rest) = parse_term(remaining_text)?;
            terms.push((operator, term));
            let (word, rest) = split_first_word(rest);
            operator = match word {
                "" => return Ok(PatternLabel(terms)),
                "U" => SetOperator::Union,
                "-" => SetOperator::Difference,
                _ => {
                    return Err(format!(
                        "expected ` - ` or ` U `, found {}",
                        quote_excerpt(word)
                    ));
                }
            };
            remaining_text = rest;
        }
    }

    /// Matches `symbol`, which includes its prefix.
    pub(super) fn match_symbol(&self, symbol: &str) -> Result<Option<MatchKind>, String> {
        let mut result = None;
        for (operator, term) in &self.0 {
            if result.is_some() == (*operator == SetOperator::Union) {
                continue;
            }
            let (is_match, kind) = match term {
                Term::Symbols(names) => (names.iter().any(|it| it == symbol), MatchKind::Explicit),
                Term::Other(prefix) => (symbol.starts_with(prefix), MatchKind::Other),
                Term::Filter(regex) => match regex.is_match(symbol) {
                    Ok(is_match) => (is_match, MatchKind::Explicit),
                    Err(error) => {
                        return Err(format!("cannot match {}: {error}", quote_excerpt(symbol)));
                    }
                },
            };
            if is_match {
                result = (*operator == SetOperator::Union).then_some(kind);
            }
        }
        Ok(result)
    }

    /// Iterates over the symbols that the label names, with their prefixes.
    pub(super) fn iter_symbols(&self) -> impl Iterator<Item = &str> {
        let lists = self.0.iter().flat_map(|(_, term)| match term {
            Term::Symbols(names) => names.as_slice(),
            _ => &[],
        });
        lists.map(String::as_str)
    }
}

fn split_first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// Parses the term at the start of `text`, and returns it with the remaining text.
fn parse_term(text: &str) -> Result<(Term, &str), String> {
    if let Some(rest) = text.strip_prefix('{') {
        let (list, rest) = rest.split_once('}').ok_or("`{` has no closing `}`")?;
        // A comma in parentheses is part of a name, such as `O_Alert(FATAL,DECRYPT_ERROR)`.
        let mut depth = 0_usize;
        let names = list.split(|c| {
            depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
            c == ',' && depth == 0
        });
        let symbols: Result<Vec<_>, _> = names.map(|name| parse_name(name.trim())).collect();
        return Ok((Term::Symbols(symbols?.concat()), rest));
    }
    let (word, rest) = split_first_word(text);
    let term = match (word, word.strip_prefix("F_")) {
        ("other", _) => Term::Other(""),
        ("other_input", _) => Term::Other(INPUT_PREFIX),
        ("other_output", _) => Term::Other(OUTPUT_PREFIX),
        (_, Some(source)) => {
            // The source is validated alone, so that it cannot close the enclosing group.
            let regex =
                Expr::parse_tree(source).and_then(|_| Regex::new(&format!("^(?:{source})$")));
            Term::Filter(regex.map_err(|error| format!("invalid regular expression: {error}"))?)
        }
        _ => Term::Symbols(parse_name(word)?),
    };
    Ok((term, rest))
}

/// Returns the symbols that `name` denotes: without a prefix, both the input and the output.
fn parse_name(name: &str) -> Result<Vec<String>, String> {
    let prefixes = [INPUT_PREFIX, OUTPUT_PREFIX];
    let is_reserved = ["", "-", "U", INPUT_PREFIX, OUTPUT_PREFIX].contains(&name);
    if is_reserved || name.contains(|c: char| c.is_whitespace() || "{}".contains(c)) {
        let found = match name {
            "" => "nothing".to_owned(),
            _ => quote_excerpt(name),
        };
        return Err(format!(
            "expected a symbol such as `I_NAME` or `O_NAME`, found {found}"
        ));
    }
    if prefixes.iter().any(|prefix| name.starts_with(prefix)) {
        return Ok(vec![name.to_owned()]);
    }
    Ok(prefixes.map(|prefix| format!("{prefix}{name}")).into())
}
