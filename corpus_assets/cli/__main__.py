"""`python -m corpus_assets.cli`."""

import sys

from corpus_assets.cli import main

if __name__ == "__main__":
    sys.exit(main())
