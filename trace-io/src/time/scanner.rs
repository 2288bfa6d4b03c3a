//! A scanner that consumes digits, letters and punctuation from the start of a text.

/// The kind of text that contains a timestamp, which determines the accepted spellings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Grammar {
    /// A field that contains only a timestamp.
    Field,
    /// A log line, where the next word may be a host name or part of the message.
    LogLine,
    /// A log line as naming version 1 delimits it. Saved templates depend on those boundaries.
    LogLineV1,
}

/// The unread text, and its grammar.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a>(pub(super) &'a [u8], pub(super) Grammar);

impl<'a> Scanner<'a> {
    /// The digits after a decimal point, in billionths.
    #[inline]
    pub(super) fn scan_fraction(&mut self) -> Option<u32> {
        const SCALES: [u32; 9] = [
            100_000_000,
            10_000_000,
            1_000_000,
            100_000,
            10_000,
            1_000,
            100,
            10,
            1,
        ];
        let (value, digit_count) = self.scan_leading_digits(9);
        let scale = SCALES.get(digit_count.checked_sub(1)?)?;
        while self.0.first().is_some_and(u8::is_ascii_digit) {
            self.0 = &self.0[1..];
        }
        Some(value * scale)
    }

    /// Scans an integer of at most `max_digits` digits, and returns it with its digit count.
    #[inline]
    pub(super) fn scan_integer(&mut self, max_digits: usize) -> Option<(u32, usize)> {
        let (value, digit_count) = self.scan_leading_digits(max_digits);
        (digit_count > 0 && !self.0.first().is_some_and(u8::is_ascii_digit))
            .then_some((value, digit_count))
    }

    #[inline]
    fn scan_leading_digits(&mut self, max_digits: usize) -> (u32, usize) {
        let (mut value, mut digit_count) = (0, 0);
        while let [digit @ b'0'..=b'9', rest @ ..] = self.0
            && digit_count < max_digits
        {
            value = value * 10 + u32::from(digit - b'0');
            digit_count += 1;
            self.0 = rest;
        }
        (value, digit_count)
    }

    #[inline]
    pub(super) fn scan_letters(&mut self) -> &'a [u8] {
        let length = self
            .0
            .iter()
            .take_while(|byte| byte.is_ascii_alphabetic())
            .count();
        let (letters, rest) = self.0.split_at(length);
        self.0 = rest;
        letters
    }

    #[inline]
    pub(super) fn scan_one_of(&mut self, choices: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first()?;
        choices.iter().find(|&&choice| choice == first)?;
        self.0 = rest;
        Some(first)
    }

    #[inline]
    pub(super) fn skip_any_of(&mut self, choices: &[u8]) {
        while self.scan_one_of(choices).is_some() {}
    }

    /// Consumes `prefix` if the text starts with it.
    #[inline]
    pub(super) fn consume_prefix(&mut self, prefix: &str) -> Option<()> {
        self.0 = self.0.strip_prefix(prefix.as_bytes())?;
        Some(())
    }

    /// Whether the preceding word ends here, unlike `pm` in `pm01` or `west` in `west-1`.
    pub(super) fn is_at_word_boundary(&self) -> bool {
        match self.0 {
            [b'-' | b'.' | b'_', next, ..] | [next, ..] => !next.is_ascii_alphanumeric(),
            [] => true,
        }
    }

    /// Runs `scan`, and backtracks if it fails.
    #[inline]
    pub(super) fn try_scan<T>(&mut self, scan: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let checkpoint = *self;
        let result = scan(self);
        if result.is_none() {
            *self = checkpoint;
        }
        result
    }
}
