"""Making it happen: one script per experiment, over a shared runtime."""
