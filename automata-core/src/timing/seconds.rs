//! Serialises an optional duration as a number of seconds, for `#[serde(with)]`.

use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Converts `duration` with one rounding, so that a short decimal stays short.
pub(crate) fn to_seconds(duration: Duration) -> f64 {
    duration.as_nanos() as f64 / 1e9
}

pub(crate) fn serialize<S: Serializer>(
    duration: &Option<Duration>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    duration.map(to_seconds).serialize(serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Duration>, D::Error> {
    let seconds = Option::<f64>::deserialize(deserializer)?;
    let duration = seconds.map(Duration::try_from_secs_f64).transpose();
    duration.map_err(D::Error::custom)
}
