"""The pushforward command."""

import signal
import sys

from . import _core


def main() -> int:
    # Python's own handler only sets a flag, which nothing would read while the command runs.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.run_cli(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
