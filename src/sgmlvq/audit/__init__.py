"""Recomputes a finished run from its fold folders, and names what disagrees."""
