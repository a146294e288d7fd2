"""Behaviour and models of the reinforcement learning and working memory task."""

import lazy_loader

# Names load on first use, so that behavioural statistics do not wait for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
