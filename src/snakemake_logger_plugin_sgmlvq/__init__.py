"""`snakemake --logger sgmlvq` shows only progress, warnings and errors.

Snakemake finds a logger by the name of its package. Its full log in `.snakemake/log` is unchanged.
"""

import logging
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent


def _say(text: str) -> None:
    # Snakemake imports every logger at its start, before the Snakefile has chosen the library.
    from sgmlvq.workflow.console import say

    say(text)


class LogHandler(LogHandlerBase):
    """Writes errors to standard error, and all else to standard output."""

    writes_to_stream, writes_to_file = True, False
    has_filter, has_formatter, needs_rulegraph = False, False, False
    _stamps, _fifths = 0, 0

    def emit(self, record: logging.LogRecord) -> None:
        """Show a warning or an error, and the count of finished jobs at each fifth of them."""
        fields = vars(record)
        if record.levelno >= logging.ERROR:
            print(self.format(record), file=sys.stderr)
        elif record.levelno >= logging.WARNING or record.getMessage().startswith("Nothing to be"):
            _say(self.format(record))
        elif fields.get("event") == LogEvent.RUN_INFO and "stats" in fields:
            self._stamps = fields["stats"].get("stamp", 0)  # They come first, and take no time.
            _say(f"0 of {fields['stats']['total'] - self._stamps} jobs done")
        elif fields.get("event") == LogEvent.PROGRESS:
            done, total = fields["done"] - self._stamps, fields["total"] - self._stamps
            if done > 0 and 5 * done // total > self._fifths:
                self._fifths = 5 * done // total
                _say(f"{done} of {total} jobs done")
