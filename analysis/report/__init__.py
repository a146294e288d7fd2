"""The HTML report, and the sections of it that serve every paradigm."""
