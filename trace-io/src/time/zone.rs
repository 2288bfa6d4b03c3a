//! Time zones: numeric offsets and abbreviations.

use super::scanner::{Grammar, Scanner};

/// The zone of a timestamp. Offsets are in seconds east of UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Zone {
    Absent,
    Offset(i32),
    /// The offset of a known abbreviation.
    Named(i32),
    /// An abbreviation that is unknown or, like `IST`, ambiguous. It is padded with spaces.
    Unknown([u8; 5]),
}

/// Naming version 1 recognises only this many entries at the start of [`ZONE_OFFSET_MINUTES`].
const V1_ZONE_COUNT: usize = 22;

#[rustfmt::skip]
const ZONE_OFFSET_MINUTES: &[(&str, i32)] = &[
    ("Z", 0), ("UTC", 0), ("GMT", 0), ("WET", 0), ("WEST", 60), ("BST", 60),
    ("CET", 60), ("CEST", 120), ("EET", 120), ("EEST", 180), ("JST", 540), ("KST", 540),
    ("AEST", 600), ("AEDT", 660), ("EST", -300), ("EDT", -240), ("CST", -360), ("CDT", -300),
    ("MST", -420), ("MDT", -360), ("PST", -480), ("PDT", -420), ("UT", 0), ("MET", 60),
    ("MEST", 120), ("MEZ", 60), ("MESZ", 120), ("SAST", 120), ("MSK", 180), ("PKT", 300),
    ("WIB", 420), ("HKT", 480), ("SGT", 480), ("AWST", 480), ("ACST", 570), ("ACDT", 630),
    ("NZST", 720), ("NZDT", 780), ("NST", -210), ("NDT", -150), ("BRT", -180), ("AST", -240),
    ("ADT", -180), ("AKST", -540), ("AKDT", -480), ("HST", -600), ("HDT", -540),
];

impl Scanner<'_> {
    /// `Z`, `+01:00`, ` -0500`, `+01`, ` UTC`, ` GMT+1`.
    #[inline]
    pub(super) fn scan_zone(&mut self, is_yearless: bool) -> Zone {
        let mut scanner = *self;
        let zone = scanner.parse_zone(is_yearless).unwrap_or(Zone::Absent);
        // In a log line, an unknown abbreviation may be the first word of the message.
        match zone {
            Zone::Absent => {}
            Zone::Unknown(_) if self.1 != Grammar::Field => {}
            _ => *self = scanner,
        }
        zone
    }

    #[inline]
    fn parse_zone(&mut self, is_yearless: bool) -> Option<Zone> {
        let is_spaced = self.scan_one_of(b" ").is_some();
        let name = self.scan_letters();
        if name.is_empty() {
            // After a space, a short signed number is more likely the message than a zone.
            let is_full = matches!(
                self.0,
                [_, _, _, b':' | b'0'..=b'9', b'0'..=b'9', ..] | [_, _, _]
            );
            return self
                .scan_offset()
                .filter(|_| is_full || !is_spaced)
                .map(Zone::Offset);
        }
        let is_uppercase = name.iter().all(u8::is_ascii_uppercase);
        let is_ambiguous_word = self.1 == Grammar::LogLine && is_spaced;
        if name.len() > 5 || is_ambiguous_word && !is_uppercase && name != b"utc" {
            return None;
        }
        let zones = match self.1 {
            Grammar::LogLineV1 => &ZONE_OFFSET_MINUTES[..V1_ZONE_COUNT],
            _ => ZONE_OFFSET_MINUTES,
        };
        let entry = zones
            .iter()
            .find(|(zone, _)| zone.as_bytes().eq_ignore_ascii_case(name));
        let zone = match entry {
            Some((_, minutes)) if is_ambiguous_word && !matches!(name, b"UTC" | b"GMT") => {
                Zone::Named(minutes * 60)
            }
            Some((_, minutes)) => match self.try_scan(Self::scan_offset) {
                None if is_spaced => Zone::Named(minutes * 60),
                offset => Zone::Offset(minutes * 60 + offset.unwrap_or(0)),
            },
            None if is_uppercase && name.len() >= 3 && name.ends_with(b"T") => {
                let mut padded = [b' '; 5];
                padded[..name.len()].copy_from_slice(name);
                Zone::Unknown(padded)
            }
            None => return None,
        };
        // In syslog, the word between a yearless time and the next space is the host name.
        let is_host =
            is_yearless && self.0.starts_with(b" ") && { *self }.scan_trailing_year().is_none();
        (!is_ambiguous_word || self.is_at_word_boundary() && !is_host).then_some(zone)
    }

    #[inline]
    pub(super) fn scan_offset(&mut self) -> Option<i32> {
        let sign = if self.scan_one_of(b"+-")? == b'-' {
            -1
        } else {
            1
        };
        let (hours, minutes) = match self.scan_integer(4)? {
            (both, 4) => (both / 100, both % 100),
            (hours, _) if self.scan_one_of(b":").is_some() => (hours, self.scan_integer(2)?.0),
            (hours, _) => (hours, 0),
        };
        (hours < 24 && minutes < 60).then(|| sign * (hours * 3600 + minutes * 60) as i32)
    }
}
