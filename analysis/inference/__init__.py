"""Statistics, fitting and simulation studies that know no particular model."""
