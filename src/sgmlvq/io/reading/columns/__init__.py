"""Stage 3: the role and the type of each column."""
