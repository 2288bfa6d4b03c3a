//! Resolves a text encoding from its label or from an XML declaration.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use quick_xml::events::Event;

use crate::Error;

const MAX_DECLARATION_BYTES: u64 = 256;

/// Returns all of `bytes`, and the encoding that its XML declaration names unless that is UTF-8.
pub(crate) fn peek_declared_encoding<'a>(
    mut bytes: Box<dyn Read + 'a>,
) -> io::Result<(Box<dyn Read + 'a>, Option<&'static Encoding>)> {
    // Other input is read no further, since a live source may block.
    let mut head = Vec::new();
    bytes.by_ref().take(2).read_to_end(&mut head)?;
    let mut rest = BufReader::new(bytes);
    if head == b"<?" {
        (rest.by_ref().take(MAX_DECLARATION_BYTES)).read_until(b'>', &mut head)?;
    }
    let encoding = match quick_xml::Reader::from_reader(&head[..]).read_event() {
        Ok(Event::Decl(declaration)) => (declaration.encoding().and_then(Result::ok))
            .and_then(|label| find_encoding(&label).ok()),
        _ => None,
    };
    // A declaration that is readable as ASCII is not in UTF-16, whatever it says.
    let encoding = encoding.filter(|encoding| encoding.output_encoding() != UTF_8);
    Ok((Box::new(Cursor::new(head).chain(rest)), encoding))
}

pub(crate) fn find_encoding(label: &str) -> Result<&'static Encoding, Error> {
    // Python accepts "latin-1" and "utf_8", which are not labels of the Encoding Standard.
    [
        label.replace('_', "-"),
        label.replace('-', ""),
        label.to_owned(),
    ]
    .iter()
    .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
    .ok_or_else(|| {
        Error::new(format!(
            "unknown encoding `{label}`; try utf-8, utf-16le, windows-1252 or shift_jis"
        ))
    })
}
