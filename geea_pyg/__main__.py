"""``python -m geea_pyg``, which is how torchrun starts the command."""

import sys

from geea_pyg.cli import main

sys.exit(main())
