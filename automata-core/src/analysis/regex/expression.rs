//! Interned regular expressions, which are simplified and formatted as they are constructed.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::syntax::{format_class, format_literal, format_quantifier};

/// The maximum recursion depth of factoring common prefixes and suffixes out of alternatives.
const MAX_FACTORING_DEPTH: usize = 6;
/// The maximum number of items in a sequence that is written once with a repetition count.
const MAX_REPEATED_ITEMS: usize = 16;

/// An index into an [`ExpressionTable`].
pub(super) type Expression = usize;
/// The expression that matches only the empty word.
pub(super) const EMPTY_WORD: Expression = 0;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Class(Vec<char>),
    /// An input whose name is not a single character.
    Token(String),
    Sequence(Vec<Expression>),
    Alternation(Vec<Expression>),
    Repetition(Expression, usize, Option<usize>),
}

/// The text of an expression, and the measures that parsers limit.
#[derive(Default)]
pub(super) struct Rendering {
    /// The pattern, which can be concatenated with others without a further group.
    pub(super) text: String,
    /// An upper bound on the depth of the syntax tree.
    pub(super) depth: usize,
    /// Whether a quantifier can follow `text` without a further group.
    is_atom: bool,
}

pub(super) struct ExpressionTable {
    nodes: IndexMap<Node, Rendering, DefaultHashBuilder>,
    /// The total length of all texts, in bytes.
    pub(super) total_length: usize,
}

impl ExpressionTable {
    pub(super) fn new() -> ExpressionTable {
        ExpressionTable {
            nodes: IndexMap::from_iter([(Node::Sequence(Vec::new()), Rendering::default())]),
            total_length: 0,
        }
    }

    pub(super) fn get_rendering(&self, expression: Expression) -> &Rendering {
        &self.nodes[expression]
    }

    fn get_node(&self, expression: Expression) -> &Node {
        self.nodes
            .get_index(expression)
            .expect("the expression is interned")
            .0
    }

    /// The items of a sequence, or else `expression` alone.
    fn get_items(&self, expression: Expression) -> Vec<Expression> {
        match self.get_node(expression) {
            Node::Sequence(items) => items.clone(),
            _ => vec![expression],
        }
    }

    /// The operand and bounds of a repetition. Any other expression is one repetition of itself.
    fn get_repetition(&self, expression: Expression) -> (Expression, usize, Option<usize>) {
        match *self.get_node(expression) {
            Node::Repetition(operand, min, max) => (operand, min, max),
            _ => (expression, 1, Some(1)),
        }
    }

    fn intern_node(&mut self, node: Node) -> Expression {
        if let Some(expression) = self.nodes.get_index_of(&node) {
            return expression;
        }
        let rendering = self.render_node(&node);
        self.total_length += rendering.text.len();
        self.nodes.insert_full(node, rendering).0
    }

    fn render_node(&self, node: &Node) -> Rendering {
        let (text, operands) = match node {
            Node::Class(characters) => (format_class(characters), &[][..]),
            Node::Token(name) => (format!("(?:{})", format_literal(name)), &[][..]),
            Node::Sequence(items) => (self.format_sequence(items), &items[..]),
            Node::Alternation(branches) => {
                let texts = branches.iter().map(|&branch| match self.get_node(branch) {
                    Node::Token(name) => format_literal(name),
                    _ => self.nodes[branch].text.clone(),
                });
                (
                    format!("(?:{})", texts.collect::<Vec<_>>().join("|")),
                    &branches[..],
                )
            }
            Node::Repetition(operand, min, max) => {
                let operands = std::slice::from_ref(operand);
                (
                    self.format_atom(operands) + &format_quantifier(*min, *max),
                    operands,
                )
            }
        };
        let operand_depth = operands
            .iter()
            .map(|&operand| self.nodes[operand].depth)
            .max();
        let has_counted_group = matches!(node, Node::Sequence(_)) && text.contains('{');
        Rendering {
            text,
            depth: operand_depth.unwrap_or(0) + 2 + 2 * usize::from(has_counted_group),
            is_atom: !matches!(node, Node::Sequence(_) | Node::Repetition(..)),
        }
    }

    fn format_atom(&self, items: &[Expression]) -> String {
        let text: String = items
            .iter()
            .map(|&item| self.nodes[item].text.as_str())
            .collect();
        match items {
            &[item] if self.nodes[item].is_atom => text,
            _ => format!("(?:{text})"),
        }
    }

    /// Concatenates `items`, with a repetition count wherever that shortens the text.
    fn format_sequence(&self, mut items: &[Expression]) -> String {
        let mut text = String::new();
        while let Some(&first) = items.first() {
            let (mut best_text, mut item_count, mut best_saving) = (None, 1, 0);
            for period in 1..=MAX_REPEATED_ITEMS.min(items.len() / 2) {
                let unit = &items[..period];
                let count = items
                    .chunks(period)
                    .take_while(|&chunk| chunk == unit)
                    .count();
                if count > 1 {
                    let counted = self.format_atom(unit) + &format_quantifier(count, Some(count));
                    let length: usize = unit.iter().map(|&item| self.nodes[item].text.len()).sum();
                    let saving = (length * count).saturating_sub(counted.len());
                    if saving > best_saving {
                        (best_text, item_count, best_saving) =
                            (Some(counted), period * count, saving);
                    }
                }
            }
            text += best_text.as_ref().unwrap_or(&self.nodes[first].text);
            items = &items[item_count..];
        }
        text
    }

    /// Builds the expression that matches exactly `name`.
    pub(super) fn build_literal(&mut self, name: &str) -> Expression {
        match name.chars().count() {
            0 => EMPTY_WORD,
            1 => self.intern_node(Node::Class(name.chars().collect())),
            _ => self.intern_node(Node::Token(name.to_owned())),
        }
    }

    /// Builds `min` to `max` repetitions of `operand`, where `None` is unbounded.
    pub(super) fn build_repetition(
        &mut self,
        operand: Expression,
        min: usize,
        max: Option<usize>,
    ) -> Expression {
        match self.get_repetition(operand) {
            _ if operand == EMPTY_WORD || (min, max) == (1, Some(1)) => operand,
            // With an inner minimum of at most 1, the possible counts have no gaps.
            (inner, inner_min @ 0..=1, inner_max) => {
                let max = max.zip(inner_max).map(|(outer, inner)| outer * inner);
                self.intern_node(Node::Repetition(inner, min * inner_min, max))
            }
            _ => self.intern_node(Node::Repetition(operand, min, max)),
        }
    }

    /// Concatenates `parts`, and merges each repetition with adjacent copies of its operand.
    pub(super) fn build_sequence(&mut self, parts: &[Expression]) -> Expression {
        let mut pending: Vec<_> = parts
            .iter()
            .flat_map(|&part| self.get_items(part))
            .collect();
        pending.reverse();
        let mut items: Vec<Expression> = Vec::new();
        while let Some(item) = pending.pop() {
            let (operand, mut min, mut max) = self.get_repetition(item);
            if operand == item {
                items.push(item);
                continue;
            }
            let mut unit = self.get_items(operand);
            for neighbours in [&mut items, &mut pending] {
                while let Some(&neighbour) = neighbours.last() {
                    let (item_count, added_min, added_max) = match self.get_repetition(neighbour) {
                        (other, min, max) if other == operand => (1, min, max),
                        _ if neighbours.ends_with(&unit) => (unit.len(), 1, Some(1)),
                        _ => break,
                    };
                    neighbours.truncate(neighbours.len() - item_count);
                    (min, max) = (min + added_min, max.zip(added_max).map(|(a, b)| a + b));
                }
                unit.reverse();
            }
            items.push(self.intern_node(Node::Repetition(operand, min, max)));
        }
        match items[..] {
            [item] => item,
            _ => self.intern_node(Node::Sequence(items)),
        }
    }

    /// Builds the union of `operands`, of which there is at least one.
    pub(super) fn build_union(&mut self, operands: &[Expression]) -> Expression {
        self.build_factored_union(operands, MAX_FACTORING_DEPTH)
    }

    fn build_factored_union(&mut self, operands: &[Expression], depth: usize) -> Expression {
        let (mut pending, mut is_optional) = (operands.to_vec(), false);
        let (mut characters, mut unmerged) = (Vec::new(), Vec::new());
        while let Some(operand) = pending.pop() {
            match self.get_node(operand) {
                _ if operand == EMPTY_WORD => is_optional = true,
                Node::Class(members) => characters.extend(members),
                Node::Alternation(branches) => pending.extend(branches),
                &Node::Repetition(inner, 0, Some(1)) => pending.extend([inner, EMPTY_WORD]),
                _ => unmerged.push(operand),
            }
        }
        if !characters.is_empty() {
            characters.sort_unstable();
            characters.dedup();
            unmerged.push(self.intern_node(Node::Class(characters)));
        }
        let mut branches: Vec<Expression> = Vec::new();
        while let Some(branch) = unmerged.pop() {
            let mut others = branches.iter().enumerate();
            match others.find_map(|(i, &other)| Some((i, self.factor_pair(branch, other, depth)?)))
            {
                Some((index, merged)) => {
                    branches.swap_remove(index);
                    unmerged.push(merged);
                }
                None => branches.push(branch),
            }
        }
        branches.sort_by_key(|&branch| self.nodes[branch].text.trim_start_matches('['));
        let union = match branches[..] {
            [] => EMPTY_WORD,
            [branch] => branch,
            _ => self.intern_node(Node::Alternation(branches)),
        };
        self.build_repetition(union, usize::from(!is_optional), Some(1))
    }

    /// Builds the union of `left` and `right` as one sequence, if they share a prefix or a suffix.
    fn factor_pair(
        &mut self,
        left: Expression,
        right: Expression,
        depth: usize,
    ) -> Option<Expression> {
        if left == right {
            return Some(left);
        }
        let depth = depth.checked_sub(1)?;
        let (left, right) = (self.get_items(left), self.get_items(right));
        let prefix_length = left.iter().zip(&right).take_while(|(a, b)| a == b).count();
        let (prefix, left, right) = (
            &left[..prefix_length],
            &left[prefix_length..],
            &right[prefix_length..],
        );
        let reversed_pairs = left.iter().rev().zip(right.iter().rev());
        let suffix_length = reversed_pairs.take_while(|(a, b)| a == b).count();
        if prefix_length + suffix_length == 0 {
            return None;
        }
        let middles =
            [left, right].map(|items| self.build_sequence(&items[..items.len() - suffix_length]));
        let middle = self.build_factored_union(&middles, depth);
        Some(
            self.build_sequence(&[prefix, &[middle], &left[left.len() - suffix_length..]].concat()),
        )
    }
}
