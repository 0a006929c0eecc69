# Runs the workflow on SLURM. To adapt it to a site, copy this folder and give its path to --profile.
executor: slurm
jobs: 500  # submissions at a time
cores: 1  # of each, so a group runs its members in turn, in the memory of one
retries: 2  # each with twice the memory and time
keep-going: true
latency-wait: 60  # seconds for a file to show on a shared file system
scheduler: greedy

# Members of a submission. A fold of a large table is in the group `long`, and goes alone.
group-components:
  reading: 10
  short: 25
  figures: 5

# Unlike sacct, squeue needs no accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
slurm-jobname-prefix: sgmlvq

# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
