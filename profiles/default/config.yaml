# With these two, the same command resumes a run that was killed. The workflow locks its folder of
# results itself, and the system frees that lock when the process ends.
nolock: true
rerun-incomplete: true
