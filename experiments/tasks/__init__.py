"""The tasks, each with its screens, its loop and its simulated hands."""
