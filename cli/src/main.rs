//! The `statelearn` program.

fn main() -> std::process::ExitCode {
    statelearn::run(&trace_io::Registry::new(), std::env::args_os())
}
