"""The figures and the page of the paper's protocol."""
