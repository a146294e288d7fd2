"""Simulated participants, who sit real sessions on the virtual device."""
