//! The query cost of identifying a system, and of learning a validator.

use anyhow::Result;

use crate::harness::{Harness, print_row};

/// Identifies each model of a family among all of them, and compares with learning it.
pub(super) fn measure_identification(harness: &mut Harness) -> Result<()> {
    for family in ["tls_", "mqtt_"] {
        let models = harness.list_files("data/models", &[family])?;
        let (mut correct_count, mut max_cost, mut max_ratio) = (0, 0.0f64, 0.0f64);
        for model in &models {
            let identify = format!("statelearn identify {} --json", models.join(" "));
            let run =
                harness.run_command(&format!("{identify} --exec './bench adapter {model}'"))?;
            let matches = run.summary["matches"].as_array();
            correct_count +=
                usize::from(matches.is_some_and(|names| names.iter().any(|name| name == model)));
            let learning = harness.run_command(&format!(
                "statelearn probe --model {model} --black-box --json"
            ))?;
            max_cost = max_cost.max(run.get_query_cost()?);
            max_ratio = max_ratio.max(run.get_query_cost()? / learning.get_query_cost()?);
        }
        print_row(&[
            &format!("`identify` among `{family}*`"),
            &format!(
                "{correct_count} of {} correct; cost at most {max_cost}, and {max_ratio:.3} of learning",
                models.len()
            ),
        ]);
    }
    Ok(())
}

/// Learns IPv4 addresses over printable ASCII from three examples, with one process for each query.
pub(super) fn measure_ipv4(harness: &mut Harness) -> Result<()> {
    const OCTET: &str = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
    harness.write_file("examples.txt", |out, _| {
        out.write_all(b"192.168.0.1\n10.0.0.255\n8.8.8.8\n")
    })?;
    let run = harness.run_command(&format!(
        "statelearn probe --accepts 'grep -Eqx {OCTET}([.]{OCTET})([.]{OCTET})([.]{OCTET})' --newline \
         --printable-ascii --examples examples.txt --json"
    ))?;
    print_row(&[
        "IPv4 addresses from three examples",
        &format!(
            "{} states in {} queries",
            run.get_number("states")?,
            run.get_number("resets")?
        ),
    ]);
    Ok(())
}
