"""From a study folder or a table to checked trials, with a record of what was left out."""
