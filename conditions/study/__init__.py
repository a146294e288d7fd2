"""A study folder: its experiments, its people, their sessions, and the inventory of those."""
