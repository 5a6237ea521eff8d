"""Entry point of `python -m aimarkerfinder`."""

import sys

from aimarkerfinder.cli import main

if __name__ == "__main__":
    sys.exit(main())
