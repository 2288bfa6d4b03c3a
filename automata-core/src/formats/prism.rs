//! Export to the modelling language of the PRISM model checker.

use hashbrown::HashSet;

use crate::Alphabet;
use crate::stochastic::StochasticModel;
use crate::text::quote_name;

/// PRISM's keywords, its built-in label `deadlock`, and the identifiers that the export declares.
const RESERVED_WORDS: &str = "A bool C clock const ctmc ctmdp deadlock double dtmc E endinit \
    endinvariant endmodule endobservables endrewards endsystem F false filter formula func G global \
    I init int invariant label lts max mdp min module nondeterministic observable observables of P \
    Pmax Pmaxmax Pmaxmin Pmin Pminmax Pminmin pomdp popta prob probabilistic pta R rate rewards Rmax \
    Rmaxmax Rmaxmin Rmin Rminmax Rminmin S stochastic system true U W X machine output state";

/// Returns a distinct PRISM identifier for each name. A name that is a valid identifier is kept.
fn build_identifiers(names: &Alphabet) -> Vec<String> {
    let reserved: HashSet<&str> = RESERVED_WORDS.split_whitespace().collect();
    let mut used = HashSet::new();
    let identifiers = names.iter_names().enumerate().map(|(index, name)| {
        let mut identifier = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !identifier.starts_with(|c: char| !c.is_ascii_digit()) {
            identifier.insert(0, '_');
        }
        while reserved.contains(&*identifier)
            || (identifier != name && names.get_symbol(&identifier).is_some())
            || !used.insert(identifier.clone())
        {
            identifier += &format!("_{index}");
        }
        identifier
    });
    identifiers.collect()
}

impl StochasticModel {
    /// Serialises the machine as a PRISM Markov decision process. Each input is an action, and each
    /// output is a label that holds after a transition with that output.
    pub fn to_prism(&self) -> String {
        let machine = &self.machine;
        let (inputs, outputs) = (machine.get_inputs(), machine.get_outputs());
        let (actions, labels) = (build_identifiers(inputs), build_identifiers(outputs));
        let mut text = String::from("mdp\n\n");
        for (names, identifiers, role) in
            [(inputs, &actions, "input"), (outputs, &labels, "output")]
        {
            for (name, identifier) in names.iter_names().zip(identifiers) {
                if name != identifier {
                    text += &format!("// {identifier} is the {role} {}\n", quote_name(name));
                }
            }
        }
        // PRISM requires a range of at least two values. Output 0 precedes the first transition.
        text += &format!(
            "module machine\n  state : [0..{}] init 0;\n  output : [0..{}] init 0;\n\n",
            (machine.state_count() - 1).max(1),
            outputs.len().max(1),
        );
        for (state, distribution) in machine.iter_distributions() {
            let updates = distribution.iter().map(|it| {
                let (target, output) = (it.target.0, it.output.0 + 1);
                format!(
                    "{} : (state'={target}) & (output'={output})",
                    it.probability
                )
            });
            text += &format!(
                "  [{}] state={} -> {};\n",
                actions[distribution[0].input.as_index()],
                state.0,
                updates.collect::<Vec<_>>().join(" + ")
            );
        }
        text += "endmodule\n\n";
        for (index, label) in labels.iter().enumerate() {
            text += &format!("label \"{label}\" = output={};\n", index + 1);
        }
        text
    }
}
