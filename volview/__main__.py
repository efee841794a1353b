"""`python -m volview`, for where the `volview` command is not on the path."""

import sys

from volview.cli import main

sys.exit(main())
