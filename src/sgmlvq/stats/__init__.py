"""Statistics on plain arrays: what a study can claim, and what spoils it."""
