"""What every task runs on: scenes, the presenter, the writer and the checks."""
