"""The lab window. All that it shows or does comes from the library, or from a command."""
