"""The `lowering` command of the wheel, and `python -m lowering`."""

import os
import subprocess
import sys

from ._command import executable


def main() -> None:
    command = [executable(), *sys.argv[1:]]
    if os.name == "posix":
        os.execv(command[0], command)  # so that signals reach the converter itself
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
