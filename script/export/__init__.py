"""Makes the weightless graphs in models/graphs. Needs the `reference` dependencies: `python -m script.export.NAME`."""

import models  # noqa: F401  (its environment must be set before any library loads)
