//! Generates the raw log of a checkout service, with injected faults.

use std::f64::consts::TAU;
use std::io::{self, Write};

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::logs::format_timestamp;

/// The standard deviation of the logarithm of a step's duration.
const LOG_DURATION_DEVIATION: f64 = 0.4;
/// The same for a factor that all steps of a request share, which correlates their durations.
const LOG_LOAD_DEVIATION: f64 = 0.2;

/// A fault of one request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    SkippedStep,
    BadGateway,
    RetryStorm,
    SlowStep,
}

impl Fault {
    pub(crate) const ALL: [Fault; 4] = [
        Fault::SkippedStep,
        Fault::BadGateway,
        Fault::RetryStorm,
        Fault::SlowStep,
    ];

    pub(crate) fn get_description(self) -> &'static str {
        match self {
            Fault::SkippedStep => "a skipped step",
            Fault::BadGateway => "a 502",
            Fault::RetryStorm => "a retry storm",
            Fault::SlowStep => "a slow step",
        }
    }
}

/// A log message and the median time since the previous one, in milliseconds.
type Step = (String, f64);

/// The parameters of the service that a deployment may change.
#[derive(Clone, Copy)]
pub(crate) struct Service {
    pub(crate) cache_miss_rate: f64,
    /// The median duration of a payment, in milliseconds.
    pub(crate) payment_duration: f64,
}

impl Service {
    pub(crate) const BASELINE: Service = Service {
        cache_miss_rate: 0.2,
        payment_duration: 120.0,
    };

    fn generate_steps(self, fault: Option<Fault>, rng: &mut impl Rng) -> Vec<Step> {
        let mut steps = vec![
            ("INFO request received for /checkout".to_owned(), 0.0),
            ("INFO token verified".to_owned(), 6.0),
        ];
        if rng.random_bool(self.cache_miss_rate) {
            let row_count = rng.random_range(1..40);
            steps.push(("INFO cache miss".to_owned(), 4.0));
            steps.push((format!("INFO query returned {row_count} rows"), 35.0));
        } else {
            steps.push(("INFO cart found in cache".to_owned(), 4.0));
        }
        steps.push(("INFO stock reserved".to_owned(), 20.0));
        let retry_count = match fault {
            Some(Fault::RetryStorm) => rng.random_range(10..=40),
            _ if rng.random_bool(0.1) => rng.random_range(1..=3),
            _ => 0,
        };
        for attempt in 1..=retry_count {
            steps.push((format!("WARN gateway busy, retry {attempt}"), 200.0));
        }
        let status = if fault == Some(Fault::BadGateway) {
            502
        } else {
            200
        };
        steps.push(("INFO payment authorised".to_owned(), self.payment_duration));
        steps.push((format!("INFO response sent status={status}"), 5.0));
        match fault {
            Some(Fault::SkippedStep) => {
                // Omitting one retry is not a fault.
                let indices = (1..steps.len() - 1).filter(|&i| steps[i].0.starts_with("INFO"));
                let index = indices.collect::<Vec<_>>().choose(rng).copied();
                steps.remove(index.unwrap_or(1));
            }
            Some(Fault::SlowStep) => {
                let index = rng.random_range(1..steps.len());
                steps[index].1 *= rng.random_range(15.0..60.0);
            }
            _ => {}
        }
        steps
    }

    /// Writes one request for each of `faults`, interleaved in order of time.
    pub(crate) fn write_log(
        self,
        out: &mut dyn Write,
        faults: &[Option<Fault>],
        rng: &mut impl Rng,
    ) -> io::Result<()> {
        let (mut lines, mut start) = (Vec::new(), 0.0);
        for &fault in faults {
            start += rng.random_range(0.0..100.0);
            let (id, mut time) = (rng.random::<u64>() >> 16, start);
            let load = sample_log_normal(LOG_LOAD_DEVIATION, rng);
            for (message, median) in self.generate_steps(fault, rng) {
                time += median * load * sample_log_normal(LOG_DURATION_DEVIATION, rng);
                lines.push((time as usize, id, message));
            }
        }
        lines.sort_by_key(|line| line.0);
        lines.into_iter().try_for_each(|(time, id, message)| {
            writeln!(
                out,
                "{} {message} request_id={id:012x}",
                format_timestamp(time)
            )
        })
    }
}

/// Samples a log-normal distribution with median 1, by the Box–Muller transform.
fn sample_log_normal(deviation: f64, rng: &mut impl Rng) -> f64 {
    let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
    (deviation * radius * (TAU * rng.random::<f64>()).cos()).exp()
}
