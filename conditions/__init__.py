"""What will happen, and how it is stored: paradigms, plans, studies and tables."""

VERSION = "0.2.0"
