"""What will happen, and how it is stored: paradigms, plans, studies and tables."""

import sys

if sys.platform == "win32":
    import msvc_runtime  # noqa: F401  It supplies the Visual C++ libraries that numba needs.

VERSION = "0.2.0"
