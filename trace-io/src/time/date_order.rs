//! Infers the order of day, month and year in numeric dates such as `01/02/24`.

use automata_core::DateOrder;

/// In the order of their discriminants, which index arrays of day numbers.
const DATE_ORDERS: [DateOrder; 3] = [
    DateOrder::DayFirst,
    DateOrder::MonthFirst,
    DateOrder::YearFirst,
];

/// The date orders under which every date so far is valid.
#[derive(Default)]
pub(crate) struct DateOrderCandidates {
    is_excluded: [bool; 3],
    /// The minimum and maximum day number under each order.
    day_ranges: [Option<(i128, i128)>; 3],
}

impl DateOrderCandidates {
    pub(super) fn new(required: Option<DateOrder>) -> Self {
        Self {
            is_excluded: DATE_ORDERS
                .map(|order| required.is_some_and(|required| required != order)),
            ..Self::default()
        }
    }

    /// Excludes each order for which `day_numbers` has no reading, and returns the remaining
    /// readings. If none would remain, it returns `None` and excludes nothing.
    pub(super) fn restrict_orders(
        &mut self,
        day_numbers: [Option<i128>; 3],
    ) -> Option<[Option<i128>; 3]> {
        let remaining =
            [0, 1, 2].map(|index| day_numbers[index].filter(|_| !self.is_excluded[index]));
        if remaining == [None; 3] {
            return None;
        }
        self.is_excluded = remaining.map(|day| day.is_none());
        for (range, day) in self.day_ranges.iter_mut().zip(remaining) {
            *range =
                day.map(|day| range.map_or((day, day), |(min, max)| (min.min(day), max.max(day))));
        }
        Some(remaining)
    }

    /// The plausible orders, at least one. Mistaking the day for the year spreads the dates over
    /// decades, so the span of the dates decides whether the year is first or last.
    pub(crate) fn select_plausible(&self) -> Vec<DateOrder> {
        const MIN_IMPLAUSIBLE_SPAN_DAYS: i128 = 10 * 365;
        let spans = self
            .day_ranges
            .map(|range| range.map(|(min, max)| max - min));
        let year_last_span = spans[..2].iter().flatten().min();
        let is_plausible = |order: &DateOrder| match (year_last_span, spans[2]) {
            (Some(&year_last), Some(year_first)) if *order == DateOrder::YearFirst => {
                year_first < year_last
            }
            (Some(&year_last), Some(year_first)) => {
                year_last < MIN_IMPLAUSIBLE_SPAN_DAYS.max(4 * year_first + 1)
            }
            _ => true,
        };
        (DATE_ORDERS.into_iter())
            .filter(|&order| !self.is_excluded[order as usize])
            .filter(is_plausible)
            .collect()
    }
}
