"""Every script imports this first, so that a checkout's jobs run the checkout's own library."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "src"))

from sgmlvq.workflow.processes import use_only_own_packages

use_only_own_packages()

from sgmlvq.workflow.jobs import running  # noqa: E402

__all__ = ["running"]
