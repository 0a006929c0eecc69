"""`snakemake --logger sgmlvq` shows only progress, warnings and errors.

Snakemake finds a logger by the name of its package. Its full log in `.snakemake/log` is unchanged.
"""

import logging
import sys
from typing import Any

import click
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent


def _say(text: str) -> None:
    # Snakemake imports every logger at its start, before the Snakefile has chosen the library.
    from sgmlvq.workflow.processes import say

    say(text)


class LogHandler(LogHandlerBase):
    """Writes errors to standard error, and all else to standard output."""

    writes_to_stream, writes_to_file = True, False
    has_filter, has_formatter, needs_rulegraph = False, False, False
    _stamps, _fifths = 0, 0
    _bar: Any = None

    def emit(self, record: logging.LogRecord) -> None:
        """Show a warning or an error, or how many jobs are done."""
        fields = vars(record)
        if record.levelno >= logging.ERROR:
            self._end_bar()
            print(self.format(record), file=sys.stderr)
        elif record.levelno >= logging.WARNING or record.getMessage().startswith("Nothing to be"):
            self._end_bar()
            _say(self.format(record))
        elif fields.get("event") == LogEvent.RUN_INFO and "stats" in fields:
            self._stamps = fields["stats"].get("stamp", 0)  # They come first, and take no time.
            self._progress(0, fields["stats"]["total"] - self._stamps)
        elif fields.get("event") == LogEvent.PROGRESS and fields["done"] > self._stamps:
            self._progress(fields["done"] - self._stamps, fields["total"] - self._stamps)

    def _progress(self, done: int, total: int) -> None:
        """Move a bar on a terminal. A log gets a line at each fifth of the jobs."""
        if sys.stdout is not None and sys.stdout.isatty():
            if self._bar is None:
                self._bar = click.progressbar(
                    length=total, label="Jobs", show_pos=True, show_eta=False
                )
            self._bar.update(done - self._bar.pos)
            self._bar.render_progress()
            if done == total:
                self._end_bar()
        elif done == 0 or 5 * done // total > self._fifths:
            self._fifths = 5 * done // total
            _say(f"{done} of {total} jobs done")

    def _end_bar(self) -> None:
        if self._bar is not None:
            self._bar.render_finish()
        self._bar = None
