//! Event names that depend on the whole input: whether lifecycles are appended, and which template
//! a message matches. Events carry a [`PendingName`] until the input has ended.

use std::hash::Hash;

use automata_core::{Alphabet, Lifecycle, Symbol};
use indexmap::IndexSet;

use crate::templates::{LogMessage, MessageResolver, Resolution};

/// A symbol, or the number of a staged event or of a message variant with or without affixes.
/// The lowest two bits say which.
#[derive(Clone, Copy)]
pub(crate) struct PendingName(pub(crate) u64);

impl PendingName {
    const SYMBOL: u64 = 0;
    const STAGED: u64 = 1;
    const VARIANT: u64 = 2;
    const AFFIXED: u64 = 3;

    fn new(kind: u64, index: Symbol) -> Self {
        Self(u64::from(index.0) << 2 | kind)
    }
}

impl From<Symbol> for PendingName {
    fn from(symbol: Symbol) -> Self {
        Self::new(Self::SYMBOL, symbol)
    }
}

/// An event's name, resolved or pending.
pub(crate) enum EventName<'a> {
    Final(&'a str),
    /// The line matches no template, and its shape is a new event.
    Novel(&'a str),
    Pending(PendingName),
}

pub(crate) struct EventNamer {
    pub(crate) lifecycle: Option<Lifecycle>,
    pub(crate) templates: MessageResolver,
    /// Whether name resolution may be deferred to the end of the input.
    can_defer: bool,
    /// `name+lifecycle` of events that are deferred until `lifecycle` is determined, and the length
    /// of each name.
    staged: Alphabet,
    name_lengths: Vec<usize>,
    /// Whether each message variant occurred without affixes. Only then is its name an event.
    is_bare: Vec<bool>,
    /// Message variants that have a literal prefix and suffix.
    affixed: IndexSet<(Symbol, (String, String))>,
    name_buffer: String,
}

impl EventNamer {
    pub(crate) fn new(
        lifecycle: Option<Lifecycle>,
        templates: Vec<String>,
        can_defer: bool,
        is_mining_enabled: bool,
    ) -> Self {
        Self {
            lifecycle,
            templates: MessageResolver::new(templates, is_mining_enabled && can_defer),
            can_defer,
            staged: Alphabet::new(),
            name_lengths: Vec::new(),
            is_bare: Vec::new(),
            affixed: IndexSet::new(),
            name_buffer: String::new(),
        }
    }

    pub(crate) fn resolve_lifecycle_name<'a>(
        &'a mut self,
        name: &'a str,
        lifecycle: &str,
    ) -> EventName<'a> {
        self.name_buffer.clear();
        self.name_buffer.extend([name, "+", lifecycle]);
        let lifecycle = &mut self.name_buffer[name.len() + 1..];
        lifecycle.make_ascii_lowercase();
        if !self.can_defer {
            self.lifecycle
                .get_or_insert_with(|| Lifecycle::Implied(lifecycle.to_owned()));
        }
        match &self.lifecycle {
            Some(Lifecycle::Implied(implied)) if implied == lifecycle => EventName::Final(name),
            Some(_) => EventName::Final(&self.name_buffer),
            None => {
                let index = self.staged.intern_name(&self.name_buffer);
                self.name_lengths.resize(self.staged.len(), name.len());
                EventName::Pending(PendingName::new(PendingName::STAGED, index))
            }
        }
    }

    /// Names `message`. `trace_key` identifies its trace, for counting the traces of each value.
    pub(crate) fn resolve_message_name(
        &mut self,
        message: &LogMessage<'_>,
        trace_key: impl Hash,
    ) -> EventName<'_> {
        let (mut name, has_template): (&str, _) =
            match self.templates.resolve_message(message, trace_key) {
                Resolution::Matched(name) => (name, true),
                Resolution::Novel(name) => (name, false),
                &Resolution::Variant(variant) => {
                    return EventName::Pending(match message.affixes {
                        None => {
                            if self.is_bare.len() <= variant.as_index() {
                                self.is_bare.resize(variant.as_index() + 1, false);
                            }
                            self.is_bare[variant.as_index()] = true;
                            PendingName::new(PendingName::VARIANT, variant)
                        }
                        Some(affixes) => {
                            let (index, _) = self.affixed.insert_full((variant, affixes.clone()));
                            PendingName::new(PendingName::AFFIXED, Symbol(index as u32))
                        }
                    });
                }
            };
        if let Some((prefix, suffix)) = message.affixes {
            self.name_buffer = format!("{prefix}{name}{suffix}");
            name = &self.name_buffer;
        }
        if has_template {
            EventName::Final(name)
        } else {
            EventName::Novel(name)
        }
    }

    /// Resolves every pending name, and adds it to `events`.
    pub(crate) fn resolve_pending_names(&mut self, events: &mut Alphabet) -> ResolvedNames {
        let staged = || self.staged.iter_names().zip(&self.name_lengths);
        let mut values = staged().map(|(joined, length)| &joined[length + 1..]);
        if let Some(first) = values.next() {
            let is_only_value = values.all(|value| value == first);
            self.lifecycle = Some(if is_only_value {
                Lifecycle::Implied(first.to_owned())
            } else {
                Lifecycle::Named
            });
        }
        let is_named = self.lifecycle == Some(Lifecycle::Named);
        let staged = staged()
            .map(|(joined, &length)| {
                events.intern_name(if is_named { joined } else { &joined[..length] })
            })
            .collect();
        let names = self.templates.mine_templates();
        let affixed = (self.affixed.iter())
            .map(|(variant, (prefix, suffix))| {
                events.intern_name(&format!("{prefix}{}{suffix}", names[variant.as_index()]))
            })
            .collect();
        let variants = (names.iter().zip(&self.is_bare))
            .map(|(name, &is_bare)| {
                if is_bare {
                    events.intern_name(name)
                } else {
                    Symbol(0)
                }
            })
            .collect();
        ResolvedNames {
            staged,
            variants,
            affixed,
        }
    }
}

/// The symbols of pending names.
pub(crate) struct ResolvedNames {
    staged: Vec<Symbol>,
    variants: Vec<Symbol>,
    affixed: Vec<Symbol>,
}

impl ResolvedNames {
    #[inline]
    pub(crate) fn get_symbol(&self, PendingName(pending): PendingName) -> Symbol {
        let index = (pending >> 2) as u32;
        match pending & 3 {
            PendingName::SYMBOL => Symbol(index),
            PendingName::STAGED => self.staged[index as usize],
            PendingName::AFFIXED => self.affixed[index as usize],
            _ => self.variants[index as usize],
        }
    }
}
