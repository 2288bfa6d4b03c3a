//! The DOT parser, which uses an explicit stack and produces flat lists of nodes and edges.

use std::borrow::Cow;

use super::attributes::{Attributes, ValueTable};
use super::lexer::{Id, Lexer, Token};
use super::metadata::METADATA_ATTRIBUTE;
use crate::{Alphabet, ParseError, Symbol};

const MAX_NESTING_DEPTH: usize = 100;

pub(super) struct Node {
    pub(super) attributes: Attributes,
    pub(super) line: usize,
}

pub(super) struct Edge {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) attributes: Attributes,
    pub(super) line: usize,
}

#[derive(Default)]
pub(super) struct Graph<'a> {
    /// Stored separately from the nodes, for cache locality of name lookups.
    pub(super) names: Alphabet,
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<Edge>,
    pub(super) values: ValueTable<'a>,
    /// The value and line of the `statelearn` graph attribute.
    pub(super) metadata: Option<(Cow<'a, str>, usize)>,
}

impl Graph<'_> {
    pub(super) fn get_node_name(&self, node: usize) -> &str {
        self.names.get_name(Symbol(node as u32))
    }
}

/// The parser state of one graph or subgraph body.
#[derive(Default)]
struct Scope {
    node_defaults: Attributes,
    edge_defaults: Attributes,
    /// The nodes of its finished statements.
    members: Vec<usize>,
    /// The nodes of the current statement, and the end index of each group between arrows.
    statement_nodes: Vec<usize>,
    group_ends: Vec<usize>,
    statement_line: usize,
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    graph: Graph<'a>,
    scope: Scope,
    outer_scopes: Vec<Scope>,
}

pub(super) fn parse_graph(text: &str) -> Result<Graph<'_>, ParseError> {
    let mut parser = Parser {
        lexer: Lexer::new(text)?,
        graph: Graph::default(),
        scope: Scope::default(),
        outer_scopes: Vec::new(),
    };
    parser.parse_header()?;
    loop {
        if parser.scope.statement_line == 0 && parser.lexer.consume_punctuation(b'}')? {
            if !parser.close_subgraph()? {
                break;
            }
        } else {
            parser.parse_statement()?;
        }
    }
    if parser.lexer.token != Token::End {
        return Err(parser
            .lexer
            .build_expected_error("nothing after the one graph"));
    }
    parser.graph.values.is_foreign = parser.graph.metadata.is_none();
    Ok(parser.graph)
}

impl<'a> Parser<'a> {
    fn parse_header(&mut self) -> Result<(), ParseError> {
        if self.lexer.token == Token::End {
            return Err(ParseError::new(1, "the file is empty"));
        }
        if self.lexer.is_at_keyword("strict") {
            self.lexer.advance_token()?;
        }
        if !self.lexer.is_at_keyword("digraph") {
            let expected = "a model, which starts with `digraph` (DOT) or `{` (JSON)";
            return Err(self.lexer.build_expected_error(expected));
        }
        self.parse_block_start()
    }

    /// Consumes a keyword, an optional name, and `{`.
    fn parse_block_start(&mut self) -> Result<(), ParseError> {
        self.lexer.advance_token()?;
        if matches!(self.lexer.token, Token::Id(_)) {
            self.lexer.advance_token()?;
        }
        if self.lexer.consume_punctuation(b'{')? {
            Ok(())
        } else {
            Err(self.lexer.build_expected_error("`{`"))
        }
    }

    /// Parses a statement, or the part of it before the next arrow or subgraph.
    fn parse_statement(&mut self) -> Result<(), ParseError> {
        let line = self.lexer.token_line;
        let is_statement_start = self.scope.statement_line == 0;
        if is_statement_start && self.lexer.consume_punctuation(b';')? {
            return Ok(());
        }
        if self.lexer.is_at_keyword("subgraph") {
            self.parse_block_start()?;
            return self.open_subgraph(line);
        }
        if self.lexer.consume_punctuation(b'{')? {
            return self.open_subgraph(line);
        }
        let id = self.lexer.expect_id(if is_statement_start {
            "a statement or `}`"
        } else {
            "a node"
        })?;
        if is_statement_start && self.parse_attribute_statement(&id, line)? {
            return Ok(());
        }
        if is_statement_start {
            self.scope.statement_line = line;
        }
        self.add_statement_node(id, line)?;
        while self.lexer.consume_punctuation(b',')? {
            let id = self.lexer.expect_id("a node")?;
            self.add_statement_node(id, line)?;
        }
        self.end_group()
    }

    /// Parses the rest of a statement that starts with `id`, if it sets attributes or defaults.
    fn parse_attribute_statement(&mut self, id: &Id<'a>, line: usize) -> Result<bool, ParseError> {
        let Parser {
            lexer,
            graph,
            scope,
            ..
        } = self;
        let mut set_on_graph = |key: &str, value: Id<'a>| {
            if key == METADATA_ATTRIBUTE {
                graph.metadata = Some((value.text, line));
            }
        };
        if lexer.consume_punctuation(b'=')? {
            set_on_graph(&id.text, lexer.expect_id("a value")?);
        } else if id.is_keyword("graph") {
            parse_attribute_lists(lexer, set_on_graph)?;
        } else if id.is_keyword("node") {
            parse_attribute_lists(lexer, |key, value| {
                scope
                    .node_defaults
                    .set_attribute(key, value, &mut graph.values)
            })?;
        } else if id.is_keyword("edge") {
            parse_attribute_lists(lexer, |key, value| {
                scope
                    .edge_defaults
                    .set_attribute(key, value, &mut graph.values)
            })?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn add_statement_node(&mut self, id: Id<'a>, line: usize) -> Result<(), ParseError> {
        let node = self.graph.names.intern_name(&id.text).as_index();
        self.scope.statement_nodes.push(node);
        if node == self.graph.nodes.len() {
            let attributes = self.scope.node_defaults;
            self.graph.nodes.push(Node { attributes, line });
        }
        while self.lexer.consume_punctuation(b':')? {
            self.lexer.expect_id("a port")?;
        }
        Ok(())
    }

    fn open_subgraph(&mut self, line: usize) -> Result<(), ParseError> {
        if self.outer_scopes.len() == MAX_NESTING_DEPTH {
            let cause = format!("subgraphs may be nested at most {MAX_NESTING_DEPTH} deep");
            return Err(ParseError::new(line, cause));
        }
        if self.scope.statement_line == 0 {
            self.scope.statement_line = line;
        }
        let inner = Scope {
            node_defaults: self.scope.node_defaults,
            edge_defaults: self.scope.edge_defaults,
            ..Scope::default()
        };
        self.outer_scopes
            .push(std::mem::replace(&mut self.scope, inner));
        Ok(())
    }

    /// Resumes the statement that contains the subgraph. Returns `false` if the top-level graph was
    /// closed.
    fn close_subgraph(&mut self) -> Result<bool, ParseError> {
        let Some(outer) = self.outer_scopes.pop() else {
            return Ok(false);
        };
        let mut members = std::mem::replace(&mut self.scope, outer).members;
        members.sort_unstable();
        members.dedup();
        self.scope.statement_nodes.extend(members);
        if self.scope.group_ends.is_empty() && self.lexer.token != Token::Arrow {
            // Attributes after a standalone subgraph do not apply to its nodes.
            parse_attribute_lists(&mut self.lexer, |_, _| {})?;
        }
        self.end_group()?;
        Ok(true)
    }

    /// Ends a group of nodes, and with it the statement unless an arrow follows.
    fn end_group(&mut self) -> Result<(), ParseError> {
        self.scope.group_ends.push(self.scope.statement_nodes.len());
        if self.lexer.token == Token::Arrow {
            self.lexer.advance_token()?;
            return Ok(());
        }
        if self.scope.group_ends.len() == 1 {
            self.parse_node_statement()?;
        } else {
            self.parse_edge_statement()?;
        }
        let scope = &mut self.scope;
        if !self.outer_scopes.is_empty() {
            scope.members.append(&mut scope.statement_nodes);
        }
        scope.statement_nodes.clear();
        scope.group_ends.clear();
        scope.statement_line = 0;
        Ok(())
    }

    fn parse_node_statement(&mut self) -> Result<(), ParseError> {
        parse_attribute_lists(&mut self.lexer, |key, value| {
            for &node in &self.scope.statement_nodes {
                self.graph.nodes[node].attributes.set_attribute(
                    key,
                    value.clone(),
                    &mut self.graph.values,
                );
            }
        })
    }

    fn parse_edge_statement(&mut self) -> Result<(), ParseError> {
        let scope = &self.scope;
        let mut attributes = scope.edge_defaults;
        parse_attribute_lists(&mut self.lexer, |key, value| {
            attributes.set_attribute(key, value, &mut self.graph.values)
        })?;
        let mut start = 0;
        for ends in scope.group_ends.windows(2) {
            let (sources, targets) = (
                &scope.statement_nodes[start..ends[0]],
                &scope.statement_nodes[ends[0]..ends[1]],
            );
            // Two targets already make the machine nondeterministic. Keeping more would let a small
            // file produce a quadratic number of edges.
            let first = targets.first();
            let second = targets.iter().find(|&target| Some(target) != first);
            for &to in first.into_iter().chain(second) {
                self.graph.edges.extend(sources.iter().map(|&from| Edge {
                    from,
                    to,
                    attributes,
                    line: scope.statement_line,
                }));
            }
            start = ends[0];
        }
        Ok(())
    }
}

fn parse_attribute_lists<'a>(
    lexer: &mut Lexer<'a>,
    mut set_attribute: impl FnMut(&str, Id<'a>),
) -> Result<(), ParseError> {
    while lexer.consume_punctuation(b'[')? {
        while !lexer.consume_punctuation(b']')? {
            let key = lexer.expect_id("an attribute or `]`")?;
            if !lexer.consume_punctuation(b'=')? {
                return Err(lexer.build_expected_error("`=`"));
            }
            set_attribute(&key.text, lexer.expect_id("a value")?);
            if !lexer.consume_punctuation(b',')? {
                lexer.consume_punctuation(b';')?;
            }
        }
    }
    Ok(())
}
