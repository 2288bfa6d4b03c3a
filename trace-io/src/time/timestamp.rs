//! The packed representation of an instant, and units of time in nanoseconds.

use automata_core::DateOrder;

pub(super) const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub(crate) const MINUTE: i128 = 60 * NANOS_PER_SECOND;
pub(crate) const HOUR: i128 = 60 * MINUTE;
pub(super) const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;

/// The time of an event. Only the differences between timestamps are significant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Timestamp(pub(crate) i128);

impl Timestamp {
    /// Flags a date such as 01/02/2024, which later rows may disambiguate. The lower
    /// bits hold the day number under each [`DateOrder`], and the time.
    const AMBIGUOUS_FLAG: i128 = 1 << 120;
    const FIELD_BITS: u32 = 23;
    const TIME_BITS: u32 = 50;
    /// Keeps the packed day numbers positive for every year of four digits.
    const DAY_BIAS: i128 = 1 << 22;

    /// The instant this many nanoseconds after the Unix epoch, or after any other fixed epoch.
    pub fn from_nanoseconds(nanoseconds: i64) -> Self {
        Self(nanoseconds.into())
    }

    /// Packs one day number for each [`DateOrder`], indexed by its discriminant.
    pub(super) fn from_ambiguous_date(day_numbers: [i128; 3], time: i128) -> Self {
        let days = (day_numbers.iter().rev()).fold(0, |packed, day| {
            packed << Self::FIELD_BITS | (day + Self::DAY_BIAS)
        });
        Self(Self::AMBIGUOUS_FLAG | days << Self::TIME_BITS | (time + 2 * NANOS_PER_DAY))
    }

    /// Whether the instant depends on the [`DateOrder`].
    pub(super) fn is_ambiguous(self) -> bool {
        self.0 >= Self::AMBIGUOUS_FLAG
    }

    /// Nanoseconds since the Unix epoch, with an ambiguous date interpreted in `order`.
    pub(crate) fn to_nanoseconds(self, order: DateOrder) -> i128 {
        if !self.is_ambiguous() {
            return self.0;
        }
        let shift = Self::TIME_BITS + order as u32 * Self::FIELD_BITS;
        let day = (self.0 >> shift & ((1 << Self::FIELD_BITS) - 1)) - Self::DAY_BIAS;
        day * NANOS_PER_DAY + (self.0 & ((1 << Self::TIME_BITS) - 1)) - 2 * NANOS_PER_DAY
    }
}

pub(super) const EPOCH: jiff::civil::Date = jiff::civil::date(1970, 1, 1);

#[inline]
pub(super) fn compute_day_number(year: i16, month: i8, day: i8) -> Option<i128> {
    let date = jiff::civil::Date::new(year, month, day).ok()?;
    Some((date.duration_since(EPOCH).as_hours() / 24).into())
}
