"""What it means: statistics, models and reports from recorded trials."""
