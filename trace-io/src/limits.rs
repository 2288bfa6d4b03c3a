//! Input limits, so that a corrupt or malicious file cannot exhaust memory.

/// The maximum length of a line, table row, JSON value or XML tag, in bytes.
pub(crate) const MAX_RECORD_BYTES: usize = 256 << 20;

/// The maximum nesting depth of XML elements.
pub(crate) const MAX_XML_DEPTH: usize = 1000;

/// A compressed file may expand to this many bytes regardless of its own size.
pub(crate) const MAX_UNCHECKED_EXPANSION_BYTES: u64 = 512 << 20;

/// Beyond [`MAX_UNCHECKED_EXPANSION_BYTES`], the maximum ratio of decompressed to compressed size.
pub(crate) const MAX_EXPANSION_RATIO: u64 = 500;

/// The maximum count of one trace. It keeps sums of counts far below `u64::MAX`.
pub(crate) const MAX_TRACE_COUNT: u64 = 1_000_000_000_000;
