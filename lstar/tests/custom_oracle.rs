//! Learning with an equivalence oracle that the caller implements.

use lstar::automata_core::Machine;
use lstar::{
    Config, EquivalenceOracle, Error, Fault, Learned, Method, StopReason, SystemQueries, Target,
    Verdict, learn, learn_with_oracle,
};

type SearchResult = Result<Option<Vec<String>>, Fault>;

struct FunctionOracle(fn(&mut SystemQueries<'_>) -> SearchResult);

impl EquivalenceOracle for FunctionOracle {
    fn find_counterexample(&mut self, _: &Machine, system: &mut SystemQueries<'_>) -> SearchResult {
        self.0(system)
    }
}

fn create_target() -> Target<'static> {
    Target::language(["a"], |word| word.len() % 5 == 4)
}

fn learn_with_function(
    search: fn(&mut SystemQueries<'_>) -> SearchResult,
) -> Result<Learned, Error> {
    learn_with_oracle(
        create_target(),
        &Config::default(),
        &mut FunctionOracle(search),
        &mut (),
    )
}

fn test_long_word(system: &mut SystemQueries<'_>) -> SearchResult {
    assert_eq!(system.query_outputs(&["a"; 4])?, ["0", "0", "0", "0", "1"]);
    let word = vec!["a".to_owned(); 20];
    Ok(system.is_counterexample(&word)?.then_some(word))
}

#[test]
fn all_methods_learn_machine_without_proving_it() {
    let expected = learn(create_target(), &Config::default(), &mut ())
        .unwrap()
        .machine;
    for method in [
        Method::LStar,
        Method::RivestSchapire,
        Method::KearnsVazirani,
        Method::LSharp,
    ] {
        for target in [create_target(), Target::from_model(&expected)] {
            let config = Config {
                method,
                ..Config::default()
            };
            let learned = learn_with_oracle(
                target,
                &config,
                &mut FunctionOracle(test_long_word),
                &mut (),
            )
            .unwrap();
            assert_eq!(learned.machine, expected);
            assert_eq!(
                learned.verdict,
                Verdict::Tested {
                    complete_up_to: None
                }
            );
        }
    }
}

#[test]
fn invalid_oracle_results_are_errors() {
    let result = learn_with_function(|_| Ok(Some(Vec::new())));
    assert!(matches!(result, Err(Error::InvalidCounterexample { word }) if word.is_empty()));
    // This word is a counterexample to the first hypothesis only.
    let result = learn_with_function(|_| Ok(Some(vec!["a".to_owned(); 4])));
    assert!(matches!(result, Err(Error::InvalidCounterexample { word }) if word.len() == 4));
    let result = learn_with_function(|_| Ok(Some(vec!["b".to_owned()])));
    assert!(matches!(result, Err(Error::UnknownInput(name)) if name == "b"));
    let result = learn_with_function(|_| Err("solver timeout".into()));
    assert!(matches!(result, Err(Error::EquivalenceOracle(_))));
}

#[test]
fn exhausted_budget_stops_run_when_oracle_ignores_error() {
    let config = Config {
        budget: Some(50),
        ..Config::default()
    };
    let mut oracle = FunctionOracle(|system| {
        assert!((1..100).any(|length| system.query_outputs(&vec!["a"; length]).is_err()));
        Ok(None)
    });
    let learned = learn_with_oracle(create_target(), &config, &mut oracle, &mut ()).unwrap();
    assert_eq!(
        learned.verdict,
        Verdict::Unfinished(StopReason::BudgetExhausted)
    );
}
