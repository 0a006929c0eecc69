"""The format's number, and in `models` how a stored model of an earlier format is upgraded."""

#: The format of new models and runs. Raise it when a release changes what a run stores or how a
#: figure is computed: the audit recomputes a run whole only if it has this format.
VERSION = 4
