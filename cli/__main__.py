"""`python -m cardzoo.cli` is the `cardzoo` command."""

import sys

if not sys.flags.safe_path:
    del sys.path[0]  # The working directory, whose files must not stand in for the modules that we import.

from cardzoo.cli.main import main

main()
