"""A run's folder: writing it, keeping it, opening it and auditing it."""
