"""``python -m geea_pyg``, which is how torchrun starts the command."""

from geea_pyg.cli import run

run()
