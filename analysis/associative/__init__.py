"""Ratings of compound cues, and models of associative learning."""
