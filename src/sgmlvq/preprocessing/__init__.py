"""From raw measurements to standardised columns, as learned from training samples alone."""
