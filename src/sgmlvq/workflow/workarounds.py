"""The four places where Snakemake or its SLURM executor has no supported way to do what we need.

Each has a test in tests/workflow/test_workarounds.py, which fails when its reason is gone.
"""

import os
import re
import shlex
import subprocess
import sys
import threading
import time
from typing import Any

#: The executor's longest pause between two polls, in seconds, and a margin for the poll itself.
_LONGEST_PAUSE = 180 + 20
#: The environment variable in which Snakemake gives its `sys.prefix` to the jobs that it starts.
PREFIX = "SGMLVQ_PREFIX"


def allow_spaces_in_python_path() -> None:
    """Snakemake starts scripts with `sys.executable` unquoted, so let the shell find it by name."""
    if re.search(r"[^\w.:/\\@+-]", sys.executable):
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = folder + os.pathsep + os.environ["PATH"]


def use_only_own_packages() -> None:
    """In a job with an environment of its own, such as conda's, hide all other packages.

    Snakemake appends its whole search path to a script's. pandas would then pick up optional
    packages, such as pyarrow, that were built for another NumPy.
    """
    if os.environ.get(PREFIX, sys.prefix) != sys.prefix:
        sys.path[:] = [path for path in sys.path if path.startswith((sys.prefix, sys.base_prefix))]


def poll_before_slurm_forgets(executor: Any) -> None:
    """Keep the polls 10 s apart at a site that soon forgets finished jobs.

    The executor adds 10 s to its pause after each poll without news, and has no setting for the
    limit. A job that squeue forgets in such a pause counts as running for ever.
    """
    from snakemake_executor_plugin_slurm.job_status_query import get_min_job_age

    def keep_resetting() -> None:
        while True:
            executor.next_seconds_between_status_checks = 0
            time.sleep(1)

    if 0 < (get_min_job_age() or 0) <= _LONGEST_PAUSE:  # With 0, SLURM forgets nothing.
        threading.Thread(target=keep_resetting, daemon=True).start()


def sbatch_refusal(executor: Any, job: Any) -> str | None:
    """Return why this job or group cannot be submitted, or None if it can.

    Snakemake drops sbatch's message when a group is refused, and then retries with more memory.
    So we give the executor's own command to `sbatch --test-only`, which submits nothing.
    """
    from snakemake_executor_plugin_slurm.submit_string import get_submit_command
    from snakemake_interface_common.exceptions import WorkflowError

    try:
        account, objection = next(executor.get_account_arg(job)), None
    except WorkflowError as error:
        account = f"-A {shlex.quote(str(job.resources.get('slurm_account') or ''))}"
        objection = str(error)
    details = {
        "run_uuid": "sgmlvq-test",
        "slurm_logfile": os.devnull,
        "comment_str": "test",
        "account": account,
        "partition": executor.get_partition_arg(job),
        "workdir": None,
    }
    command = get_submit_command(job, details, settings=executor.workflow.executor_settings)
    command += " --test-only --wrap=true"
    answer = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    return (
        f"{answer.stderr.strip()}\nThe command was: {command}" if answer.returncode else objection
    )
