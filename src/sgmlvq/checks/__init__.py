"""The checks of a table: from its values to findings."""
