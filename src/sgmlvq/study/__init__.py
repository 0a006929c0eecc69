"""A nested study as a value: its tasks, their records, and what follows from them."""
