//! The English names of months and weekdays.

pub(super) const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
pub(super) const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// Whether a word is the English name of a month or a weekday, or its first three letters.
pub(crate) fn is_calendar_word(word: &str) -> bool {
    find_name_index(&MONTHS, word.as_bytes())
        .or(find_name_index(&WEEKDAYS, word.as_bytes()))
        .is_some()
}

/// The index of `word` in `names`. `word` may be the first three letters of a name.
pub(super) fn find_name_index(names: &[&str], word: &[u8]) -> Option<usize> {
    let initial = word.first()?.to_ascii_lowercase();
    names.iter().position(|name| {
        let is_abbreviated = word.len() == 3 || word.eq_ignore_ascii_case(b"sept");
        let length = if is_abbreviated {
            word.len()
        } else {
            name.len()
        };
        name.as_bytes()[0] == initial
            && name
                .as_bytes()
                .get(..length)
                .is_some_and(|name| name.eq_ignore_ascii_case(word))
    })
}
