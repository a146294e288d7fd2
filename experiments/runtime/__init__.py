"""What every experiment runs on: scenes, the presenter, the record and the checks."""
