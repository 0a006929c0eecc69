"""Each of these fails when the reason for one of sgmlvq.workflow.workarounds may be gone."""

from inspect import getsource

import pytest
import snakemake.api  # noqa: F401  (Snakemake's modules must be imported in its own order.)
from snakemake.common import get_snakemake_searchpaths
from snakemake.jobs import GroupJob
from snakemake.script import PythonScript


def test_snakemake_still_starts_python_without_quotes():
    assert '"{py_exec} {fname:q}"' in getsource(PythonScript.execute_script)


def test_snakemake_still_gives_scripts_its_whole_search_path(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    assert str(tmp_path) in get_snakemake_searchpaths()
    assert "get_snakemake_searchpaths()" in getsource(PythonScript.generate_preamble)


def test_snakemake_still_drops_the_message_of_a_failed_group():
    assert getsource(GroupJob.log_error).count("msg") == 1  # in the signature alone


def test_the_slurm_executor_still_slows_its_polls_to_a_fixed_limit():
    plugin = pytest.importorskip("snakemake_executor_plugin_slurm")
    source = getsource(plugin.Executor.check_active_jobs)
    assert "max_sleep_time = 180" in source
    assert "self.next_seconds_between_status_checks + 10" in source
