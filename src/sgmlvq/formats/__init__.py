"""All that sgmlvq knows of the formats that earlier releases wrote.

`models` upgrades a stored model as it is read. `promises` lists the keys that each format's runs
must have, and `rules` recomputes the figures that an earlier format defined in another way.
"""

#: The format of new models and runs.
VERSION = 3
