"""Outer splits, the jobs of both protocols, held-out scores and the audit."""
