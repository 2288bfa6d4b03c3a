//! Interprets single values: log levels, lifecycle transitions and lists of events.

use std::borrow::Cow;

/// The conventional lower-case name of a log level, which may be numeric.
pub(super) fn normalize_level(level: &str) -> Cow<'static, str> {
    // The ranges are syslog's (0 to 7), and pino's and bunyan's (10 to 60).
    match level.parse::<u32>() {
        Ok(0..=2 | 60) => "fatal".into(),
        Ok(3 | 50) => "error".into(),
        Ok(4 | 40) => "warn".into(),
        Ok(5..40) => "info".into(),
        _ => match level.to_ascii_lowercase() {
            level if level.starts_with("inf") => "info".into(),
            level => level.into(),
        },
    }
}

/// Whether `value` is a transition of the standard lifecycle model, as XES or bupaR spells it.
pub(super) fn is_lifecycle_transition(value: &str) -> bool {
    const TRANSITIONS: &[&str] = &[
        "complete",
        "start",
        "schedule",
        "assign",
        "reassign",
        "suspend",
        "resume",
        "withdraw",
        "autoskip",
        "manualskip",
        "ate_abort",
        "pi_abort",
        "abort_activity",
        "abort_case",
    ];
    TRANSITIONS
        .iter()
        .any(|name| name.eq_ignore_ascii_case(value))
}

/// The items of a list as Python, NumPy or JSON writes it, such as `['a', 'b']`. Items without
/// quotes are accepted only if `allows_unquoted`, since `[start]` may be an event's name.
pub(super) fn parse_list(cell: &str, allows_unquoted: bool) -> Option<Vec<String>> {
    let is_delimiter = |character: char| character == ',' || character.is_whitespace();
    let mut rest = cell.strip_prefix('[')?.strip_suffix(']')?.trim();
    if !rest.starts_with(['\'', '"']) && !rest.is_empty() {
        let items = rest.split(',').map(|item| item.trim().to_owned());
        return (allows_unquoted && !rest.contains(['[', ']'])).then(|| items.collect());
    }
    let mut items = Vec::new();
    while let Some(quote) = rest.chars().next() {
        let inside = rest.strip_prefix(['\'', '"'])?;
        let mut is_escaped = false;
        let end = inside.find(|character| {
            let is_end = character == quote && !is_escaped;
            is_escaped = character == '\\' && !is_escaped;
            is_end
        })?;
        let decoded = serde_json::from_str(&rest[..end + 2]);
        items.push(
            decoded.unwrap_or_else(|_| inside[..end].replace("\\'", "'").replace("\\\\", "\\")),
        );
        rest = inside[end + 1..].trim_start_matches(is_delimiter);
    }
    Some(items)
}
