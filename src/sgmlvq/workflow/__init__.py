"""Running a study or the paper's experiment, through Snakemake or in this process."""
