"""The equations and the solvers, on arrays."""
