//! The formula parser: a lexer, and the shunting-yard algorithm.

use fancy_regex::Regex;
use hashbrown::DefaultHashBuilder;
use indexmap::{IndexMap, IndexSet};

use super::error::{PropertyError, quote_excerpt};
use super::formula::{Atom, Field, Formula, Node};
use crate::text::format_thousands;

/// The maximum length of a formula, in characters.
const MAX_FORMULA_LENGTH: usize = 100_000;

/// A symbol precedes those that are its prefixes.
const SYMBOLS: [&str; 13] = [
    "<->", "->", "==", "!=", "!~", "&&", "||", "&", "|", "!", "~", "(", ")",
];
const UNARY_OPERATORS: [&str; 8] = ["!", "X", "WX", "F", "G", "Y", "O", "H"];
const UNARY_PRECEDENCE: u8 = 6;
/// An opening parenthesis has the lowest precedence, so that only a closing one removes it.
const PARENTHESIS_PRECEDENCE: u8 = 0;
const TRUE_INDEX: usize = 0;

fn get_binary_precedence(operator: &str) -> Option<u8> {
    match operator {
        "<->" => Some(1),
        "->" => Some(2),
        "|" | "||" => Some(3),
        "&" | "&&" => Some(4),
        "U" | "W" | "S" => Some(5),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Token<'a> {
    /// The source text, with the quotes of a string. It is empty at the end of the formula.
    text: &'a str,
    column: usize,
}

impl Token<'_> {
    fn build_error(self, expected: &str) -> PropertyError {
        let found = match self.text {
            "" => "the end of the formula".to_owned(),
            text => quote_excerpt(text),
        };
        PropertyError::at_column(self.column, format!("expected {expected}, found {found}"))
    }

    /// Returns the value of a string literal. A backslash escapes only the quote and itself, so
    /// that a regular expression can be written as usual.
    fn decode_string(self) -> Option<String> {
        let quote = self.text.chars().next().filter(|&c| is_quote(c))?;
        let mut chars = self.text[1..self.text.len() - 1].chars().peekable();
        let mut value = String::new();
        while let Some(c) = chars.next() {
            let escaped = chars.next_if(|&next| c == '\\' && [quote, '\\'].contains(&next));
            value.push(escaped.unwrap_or(c));
        }
        Some(value)
    }
}

fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'')
}

struct Parser<'a> {
    remaining_text: &'a str,
    column: usize,
    nodes: IndexSet<Node, DefaultHashBuilder>,
    /// The key is the field, whether the atom is a regular expression, and its text.
    atoms: IndexMap<(Field, bool, String), Atom, DefaultHashBuilder>,
    operands: Vec<usize>,
    /// The pending operators and parentheses, with their precedences.
    operators: Vec<(Token<'a>, u8)>,
}

/// Parses `text`, whose first character is at `first_column` of its line.
pub(super) fn parse_formula(text: &str, first_column: usize) -> Result<Formula, PropertyError> {
    if text.chars().nth(MAX_FORMULA_LENGTH).is_some() {
        let limit = format_thousands(MAX_FORMULA_LENGTH);
        let cause = format!("the formula exceeds the limit of {limit} characters");
        return Err(PropertyError::new(cause));
    }
    let mut parser = Parser {
        remaining_text: text,
        column: first_column,
        nodes: IndexSet::from_iter([Node::True]),
        atoms: IndexMap::default(),
        operands: Vec::new(),
        operators: Vec::new(),
    };
    loop {
        parser.parse_operand()?;
        if !parser.parse_operator()? {
            return Ok(Formula {
                root: parser.pop_operand(),
                nodes: parser.nodes.into_iter().collect(),
                atoms: parser.atoms.into_values().collect(),
            });
        }
    }
}

impl<'a> Parser<'a> {
    fn consume_bytes(&mut self, length: usize) -> Token<'a> {
        let (text, remaining_text) = self.remaining_text.split_at(length);
        let column = self.column;
        self.column += text.chars().count();
        self.remaining_text = remaining_text;
        Token { text, column }
    }

    fn read_token(&mut self) -> Result<Token<'a>, PropertyError> {
        loop {
            self.consume_bytes(self.remaining_text.len() - self.remaining_text.trim_start().len());
            let text = self.remaining_text;
            if !text.starts_with('#') {
                break;
            }
            self.consume_bytes(text.find('\n').unwrap_or(text.len()));
        }
        let text = self.remaining_text;
        let is_word_char = |c: char| c.is_alphanumeric() || c == '_';
        let length = match text.chars().next() {
            None => 0,
            Some(quote) if is_quote(quote) => {
                let mut is_escaped = false;
                let end = text[1..].find(|c| {
                    let is_end = c == quote && !is_escaped;
                    is_escaped = c == '\\' && !is_escaped;
                    is_end
                });
                let cause = "the string has no closing quote";
                end.ok_or_else(|| PropertyError::at_column(self.column, cause))? + 2
            }
            Some(c) if is_word_char(c) => text.find(|c| !is_word_char(c)).unwrap_or(text.len()),
            Some(c) => {
                let symbol = SYMBOLS.iter().find(|&symbol| text.starts_with(symbol));
                symbol.map_or(c.len_utf8(), |symbol| symbol.len())
            }
        };
        Ok(self.consume_bytes(length))
    }

    /// Parses unary operators and opening parentheses, and then one atom.
    fn parse_operand(&mut self) -> Result<(), PropertyError> {
        let operand = loop {
            let token = self.read_token()?;
            let precedence = match token.text {
                "true" => break TRUE_INDEX,
                "false" => break self.add_not(TRUE_INDEX),
                "input" | "event" => break self.parse_comparison(Field::Input)?,
                "output" => break self.parse_comparison(Field::Output)?,
                "(" => PARENTHESIS_PRECEDENCE,
                text if UNARY_OPERATORS.contains(&text) => UNARY_PRECEDENCE,
                _ => {
                    let expected = "an atom such as `input == \"NAME\"`, a unary operator or `(`";
                    return Err(token.build_error(expected));
                }
            };
            self.operators.push((token, precedence));
        };
        self.operands.push(operand);
        Ok(())
    }

    fn parse_comparison(&mut self, field: Field) -> Result<usize, PropertyError> {
        let operator = self.read_token()?;
        if !["==", "!=", "~", "!~"].contains(&operator.text) {
            return Err(operator.build_error("`==`, `!=`, `~` or `!~`"));
        }
        let literal = self.read_token()?;
        let text = literal.decode_string();
        let text = text.ok_or_else(|| literal.build_error("a string in double quotes"))?;
        let is_regex = operator.text.ends_with('~');
        let regex = is_regex.then(|| Regex::new(&text)).transpose();
        let regex = regex.map_err(|error| {
            PropertyError::at_column(
                literal.column,
                format!("invalid regular expression: {error}"),
            )
        })?;
        let entry = self.atoms.entry((field, is_regex, text.clone()));
        let atom_index = entry.index();
        let atom = entry.or_insert(Atom {
            field,
            text,
            regex,
            requires_symbol: false,
            column: literal.column,
        });
        atom.requires_symbol |= operator.text == "==";
        let node = self.add_node(Node::Atom(atom_index));
        Ok(match operator.text.starts_with('!') {
            true => self.add_not(node),
            false => node,
        })
    }

    /// Parses closing parentheses, and then a binary operator. Returns `false` at the end of the
    /// formula.
    fn parse_operator(&mut self) -> Result<bool, PropertyError> {
        loop {
            let token = self.read_token()?;
            if let Some(precedence) = get_binary_precedence(token.text) {
                // Operators of equal precedence stay pending, so all associate to the right.
                self.reduce_above(precedence);
                self.operators.push((token, precedence));
                return Ok(true);
            }
            self.reduce_above(PARENTHESIS_PRECEDENCE);
            match (token.text, self.operators.pop()) {
                (")", Some(_)) => {}
                ("", None) => return Ok(false),
                (_, None) => return Err(token.build_error("a binary operator")),
                (_, Some((Token { column, .. }, _))) => {
                    let expected =
                        format!("a binary operator, or `)` for the `(` at column {column}");
                    return Err(token.build_error(&expected));
                }
            }
        }
    }

    /// Applies the pending operators whose precedence is above `bound`.
    fn reduce_above(&mut self, bound: u8) {
        while let Some((token, precedence)) = self.operators.pop_if(|pending| pending.1 > bound) {
            let right = self.pop_operand();
            let result = if precedence == UNARY_PRECEDENCE {
                self.add_unary(token.text, right)
            } else {
                let left = self.pop_operand();
                self.add_binary(token.text, left, right)
            };
            self.operands.push(result);
        }
    }

    fn pop_operand(&mut self) -> usize {
        let operand = self.operands.pop();
        operand.expect("every operator is followed by an operand")
    }

    fn add_unary(&mut self, operator: &str, operand: usize) -> usize {
        let is_dual = matches!(operator, "WX" | "G" | "H");
        let operand = if is_dual {
            self.add_not(operand)
        } else {
            operand
        };
        let node = self.add_node(match operator {
            "X" | "WX" => Node::Next(operand),
            "F" | "G" => Node::Until(TRUE_INDEX, operand),
            "Y" => Node::Yesterday(operand),
            "O" | "H" => Node::Since(TRUE_INDEX, operand),
            _ => Node::Not(operand),
        });
        if is_dual { self.add_not(node) } else { node }
    }

    fn add_binary(&mut self, operator: &str, left: usize, right: usize) -> usize {
        let node = match operator {
            "&" | "&&" => Node::And(left, right),
            "U" => Node::Until(left, right),
            "S" => Node::Since(left, right),
            "->" => return self.add_implication(left, right),
            "<->" => Node::And(
                self.add_implication(left, right),
                self.add_implication(right, left),
            ),
            _ => {
                let (not_left, not_right) = (self.add_not(left), self.add_not(right));
                let neither = self.add_node(Node::And(not_left, not_right));
                match operator {
                    "W" => Node::Not(self.add_node(Node::Until(not_right, neither))),
                    _ => Node::Not(neither),
                }
            }
        };
        self.add_node(node)
    }

    fn add_implication(&mut self, premise: usize, conclusion: usize) -> usize {
        let not_conclusion = self.add_not(conclusion);
        let counterexample = self.add_node(Node::And(premise, not_conclusion));
        self.add_not(counterexample)
    }

    fn add_not(&mut self, operand: usize) -> usize {
        match self.nodes[operand] {
            Node::Not(negated) => negated,
            _ => self.add_node(Node::Not(operand)),
        }
    }

    fn add_node(&mut self, node: Node) -> usize {
        self.nodes.insert_full(node).0
    }
}
