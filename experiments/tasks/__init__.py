"""The tasks. Each skips the trials that the record already holds, which is all resuming is."""
