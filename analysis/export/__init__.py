"""A study's data in formats for sharing."""
