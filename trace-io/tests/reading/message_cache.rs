//! The name of a log line must not depend on the lines that were cached before it.

use proptest::prelude::*;
use trace_io::{Reader, Reading, Source};

use crate::common::{ReadResult, parse_options, try_read_sources};

const TEMPLATES: [&str; 5] = [
    "job 1 status <#>",
    "job <#> status <#=>",
    "<*> ssh2 <#=>",
    "GET /v1/<#> <#=>",
    "code=<#=> <...>",
];

/// Lines with few skeletons, so that signatures repeat, and many kinds of values.
fn generate_lines() -> impl Strategy<Value = Vec<String>> {
    let value = concat!(
        "[0-2]|[0-9]{1,3}|[0-9]{6,9}|0x[0-9a]{2}|[0-9a-f]{6}|E[0-9]{3}|u[0-9]{1,3}|[0-9]ms|",
        r"-[0-9]|[0-9]\.[0-9]|10\.0\.0\.[0-9]{1,3}|[0-9a-zA-Z]{9}|[0-9a]{4}-[0-9a]{4}"
    );
    let skeletons = prop::sample::select(vec![
        "job $ status $",
        "bob ssh$ $",
        "GET /v$/77 $",
        "code=$ retry $",
        "10:00:00 web-$ took $ to reply",
        "token $ for peer1:$",
    ]);
    let value = || prop_oneof!["[1-2]", prop::string::string_regex(value).unwrap()];
    let line = (skeletons, value(), value()).prop_map(|(skeleton, first, second)| {
        skeleton.replacen('$', &first, 1).replacen('$', &second, 1)
    });
    prop::collection::vec(line, 150)
}

fn read_log(reader: Reader<'_>, log: &str) -> ReadResult {
    try_read_sources(reader, [Source::bytes("input", log)]).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn names_equal_those_of_lines_read_alone(lines in generate_lines()) {
        for templates in [&[][..], &TEMPLATES] {
            let mut options: Reading = parse_options(r#"{"format": "log", "trace_per_file": true}"#);
            options.keep_order = true;
            options.templates = templates.iter().map(ToString::to_string).collect();
            let learned = read_log(Reader::new().with_options(options), &lines.join("\n"));
            let create_reader = || {
                (Reader::new().with_saved_options(learned.report.reading.clone()))
                    .with_options(parse_options(r#"{"format": "log"}"#))
            };
            let checked = read_log(create_reader(), &lines.join("\n"));
            prop_assert_eq!(checked.traces[0].events.len(), lines.len());
            for (index, line) in lines.iter().enumerate() {
                let expected = &read_log(create_reader(), line).traces[0].events[0];
                prop_assert_eq!(&learned.traces[0].events[index], expected, "{}", line);
                prop_assert_eq!(&checked.traces[0].events[index], expected, "{}", line);
            }
        }
    }
}
