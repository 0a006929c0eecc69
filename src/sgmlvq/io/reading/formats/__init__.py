"""Stage 1: from a file in any format to a grid of cells."""
