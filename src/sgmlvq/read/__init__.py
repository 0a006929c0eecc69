"""From a file or a frame to a `Table` with its design. Start at `tables.py`."""
