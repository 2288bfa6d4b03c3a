//! The learning algorithms. Each has one implementation for all three machine kinds.

mod counterexample;
mod discrimination_tree;
mod kearns_vazirani;
mod learner;
mod lsharp;
mod table;

pub(crate) use self::learner::Learner;
use crate::Method;
use crate::membership::MembershipOracle;
use crate::structures::automaton::Automaton;

/// Creates a learner with an empty hypothesis. L# takes its initial predictions from `reference`.
pub(crate) fn create_learner<'r>(
    method: Method,
    oracle: &mut MembershipOracle<'_>,
    reference: Option<&'r Automaton>,
) -> Box<dyn Learner + 'r> {
    oracle.clear_prefixes();
    match method {
        Method::LStar => Box::new(table::LStar::new(oracle, table::Variant::Angluin)),
        Method::RivestSchapire => {
            Box::new(table::LStar::new(oracle, table::Variant::RivestSchapire))
        }
        Method::KearnsVazirani => Box::new(kearns_vazirani::KearnsVazirani::new(
            oracle.get_input_count(),
        )),
        Method::Auto | Method::InputClasses | Method::LSharp => {
            Box::new(lsharp::LSharp::new(oracle.get_input_count(), reference))
        }
    }
}
