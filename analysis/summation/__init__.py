"""Behaviour and associative models of the summation task."""
