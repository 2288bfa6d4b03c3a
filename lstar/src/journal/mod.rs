//! The journal: an append-only file of every query result from a system.
//!
//! Its first line is [`record::MAGIC`] and the format version. Each further line is a record: eight
//! hexadecimal digits of CRC-32, a space, and the JSON that the checksum covers. Records contain
//! full input and output names, so each is self-contained and a corrupt record affects no other.

mod read;
mod record;
mod traces;
mod write;

pub(crate) use self::read::JournalContents;
pub use self::read::is_journal;
pub use self::traces::{open_journal, read_journal};
pub(crate) use self::write::JournalWriter;
