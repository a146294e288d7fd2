"""The shipped models, a file for each family. They are written as a user's would be."""
