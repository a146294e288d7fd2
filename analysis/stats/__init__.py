"""Statistical tests that know no paradigm."""
