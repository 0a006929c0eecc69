"""What a study reads from its table: groups, batches, the kind of values, and what is no marker."""
