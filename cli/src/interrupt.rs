//! Signal handling. Ctrl-C exits immediately, unless the current work has a result to save.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// The exit code that shells report for a process terminated by SIGINT.
pub(crate) const EXIT_CODE: u8 = 130;

static INTERRUPT_REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static EXIT_IMMEDIATELY: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

pub(crate) fn install_handlers() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, EXIT_CODE.into(), EXIT_IMMEDIATELY.clone())?;
        flag::register(signal, INTERRUPT_REQUESTED.clone())?;
        flag::register(signal, EXIT_IMMEDIATELY.clone())?;
    }
    Ok(())
}

/// After this call, the first Ctrl-C only makes [`is_requested`] true. A second one still exits.
pub(crate) fn defer_exit() {
    EXIT_IMMEDIATELY.store(false, Ordering::SeqCst);
}

pub(crate) fn is_requested() -> bool {
    INTERRUPT_REQUESTED.load(Ordering::Relaxed)
}
