"""A real SLURM of one node on loopback, with its own configuration, key and ports."""

import os
import shlex
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from system.harness import attempt, succeed, wait_for

_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
PROGRAMS = {
    name: shutil.which(name, path=_PATH)
    for name in ("mungekey", "munged", "slurmctld", "slurmd", "sbatch", "srun")
}
_CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
EnforcePartLimits=ALL
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=all Nodes={host} Default=YES State=UP
PartitionName=brief Nodes={host} MaxTime=1 State=UP
"""


class Slurm:
    """Its clients, and the environment that sends any other client to it."""

    def __init__(self, home):
        foreign = ("SLURM", "SBATCH", "SRUN", "SQUEUE", "SCANCEL")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(foreign)}
        self.env |= {"SLURM_CONF": f"{home}/slurm.conf", "PATH": f"{home}/bin:{_PATH}"}

    def ask(self, *words):
        return succeed(words, env=self.env)

    def queue(self):
        """The ids of the jobs that wait or run."""
        return self.ask("squeue", "--noheader", "--format=%i").split()

    def history(self):
        """Every job so far, in order: its group, state, cores, memory and time."""
        lines = self.ask("squeue", "-h", "--states=all", "--sort=i", "--format=%k %T %C %m %l")
        return [(line.split("_")[1], *line.split()[1:]) for line in lines.splitlines()]


def _free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


def _configure(home):
    host = socket.gethostname().split(".")[0]
    text = _CONFIGURATION.format(home=home, host=host, ports=_free_ports())
    (home / "slurm.conf").write_text(text)
    for folder in "state", "spool", "bin":
        (home / folder).mkdir()
    # Snakemake drops SLURM_CONF before it calls srun, which would then ask the machine's own SLURM.
    conf, srun = shlex.quote(f"{home}/slurm.conf"), shlex.quote(PROGRAMS["srun"])
    (home / "bin" / "srun").write_text(f'#!/bin/sh\nSLURM_CONF={conf} exec {srun} "$@"\n')
    (home / "bin" / "srun").chmod(0o755)
    succeed([PROGRAMS["mungekey"], "--create", "--keyfile", home / "munge.key"])


@contextmanager
def _daemon(name, *arguments, env):
    with subprocess.Popen([PROGRAMS[name], *arguments], env=env) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()


@contextmanager
def started():
    with ExitStack() as stack:
        # pytest's folders have paths too long for a socket.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        _configure(home)
        slurm = Slurm(home)
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        munge = "--foreground", "--force", "--origin=127.0.0.1", f"--socket={home}/munge.socket"
        munged = stack.enter_context(_daemon("munged", *munge, *files, env=slurm.env))
        wait_for((home / "munge.socket").exists, munged)
        stack.enter_context(_daemon("slurmctld", "-D", env=slurm.env))
        node = stack.enter_context(_daemon("slurmd", "-D", env=slurm.env))
        wait_for(lambda: attempt(["sinfo", "-h", "-o%T"], env=slurm.env).stdout == "idle\n", node)
        try:
            yield slurm
        finally:
            slurm.ask("scancel", "--partition=all")
            wait_for(lambda: not slurm.queue())
