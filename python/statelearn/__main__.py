"""The `statelearn` command."""

import signal
import sys

from . import _native


def run_command() -> None:
    """Run the command line in `sys.argv`, and exit with its status."""
    # The command installs its own handler, which would otherwise chain to Python's.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_command_line(["statelearn", *sys.argv[1:]]))


if __name__ == "__main__":
    run_command()
