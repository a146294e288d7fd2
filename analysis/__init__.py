"""What it means: statistics, models and reports from recorded trials."""

import lazy_loader

import conditions  # noqa: F401  On Windows it must come before numba.

# Names load on first use, so that the commands start without pandas or numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
