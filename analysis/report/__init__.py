"""The HTML report and other exports."""
