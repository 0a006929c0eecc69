"""The paper's protocol, from a fold's path to Table 1."""
