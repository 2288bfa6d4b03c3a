//! The English word lists of the miner: words that precede a parameter, and verbs and status words.
//! Logs in other languages are mined from counts alone.

/// The kind of the keyword before a slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum KeywordKind {
    /// A noun that is followed by a name, such as `user`.
    Noun,
    /// A parameter often follows, as after `for`.
    Preposition,
    /// The following word is the event itself, as after `status=`.
    Outcome,
}

pub(super) fn classify_keyword(word: &str) -> Option<KeywordKind> {
    const NOUNS: &[&str] = &[
        "user",
        "username",
        "ruser",
        "logname",
        "account",
        "customer",
        "owner",
        "host",
        "hostname",
        "rhost",
        "client",
        "peer",
        "domain",
        "file",
        "filename",
        "directory",
        "table",
        "queue",
    ];
    const OUTCOMES: &[&str] = &[
        "state",
        "status",
        "action",
        "event",
        "op",
        "operation",
        "type",
        "kind",
        "result",
        "outcome",
        "reason",
        "method",
        "msg",
        "message",
        "level",
        "phase",
        "stage",
        "step",
        "call",
        "cmd",
        "command",
        "activity",
        "error",
        "verb",
    ];
    [
        (NOUNS, KeywordKind::Noun),
        (&["for", "from", "by", "as"][..], KeywordKind::Preposition),
        (OUTCOMES, KeywordKind::Outcome),
    ]
    .into_iter()
    .find_map(|(words, kind)| is_in_list_ignore_case(word, words).then_some(kind))
}

/// Whether a noun after `word` is always followed by a name, as in `for user alice`.
pub(super) fn is_name_introducer(word: &str) -> bool {
    is_in_list_ignore_case(
        word,
        &[
            "for",
            "by",
            "as",
            "invalid",
            "illegal",
            "unknown",
            "authenticating",
        ],
    )
}

/// Whether `word` is likely a verb or a status rather than a name.
pub(super) fn is_status_word(word: &str) -> bool {
    const STATUS_WORDS: &[&str] = &[
        "ok",
        "success",
        "successful",
        "fail",
        "failure",
        "error",
        "timeout",
        "unknown",
        "invalid",
        "true",
        "false",
        "yes",
        "no",
        "not",
        "on",
        "off",
        "up",
        "down",
        "in",
        "out",
        "begin",
        "end",
        "start",
        "stop",
        "open",
        "close",
        "done",
        "complete",
        "ready",
        "idle",
        "active",
        "busy",
        "login",
        "logout",
        "connect",
        "disconnect",
        "get",
        "put",
        "set",
        "read",
        "write",
        "send",
        "sent",
        "receive",
        "create",
        "update",
        "delete",
        "add",
        "remove",
        "lock",
        "unlock",
        "pay",
        "paid",
        "cancel",
        "commit",
        "abort",
        "retry",
        "reset",
        "lost",
        "found",
        "is",
        "was",
        "has",
    ];
    let is_participle = word.len() > 4 && (word.ends_with("ed") || word.ends_with("ing"));
    let is_constant = word.len() > 1
        && word
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    is_participle || is_constant || is_in_list_ignore_case(word, STATUS_WORDS)
}

pub(super) fn is_severe_level(word: &str) -> bool {
    is_in_list_ignore_case(
        word,
        &[
            "warn", "warning", "error", "err", "fatal", "severe", "critical", "crit",
        ],
    )
}

pub(super) fn is_log_level(word: &str) -> bool {
    is_severe_level(word)
        || is_in_list_ignore_case(
            word,
            &["info", "debug", "trace", "notice", "verbose", "fine"],
        )
}

pub(super) fn is_in_list_ignore_case(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}
