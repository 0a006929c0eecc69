"""Stage 2: from a grid in any layout to one with a row for each sample."""
