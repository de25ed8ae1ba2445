"""Builds the compiled core; everything else about the package is in pyproject.toml."""

import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PARTS = Path("src/tightwire/_ext")

# A fused multiply-add would round steps differently from one processor to the next.
FLAGS = ["/std:c11", "/fp:precise"] if sys.platform == "win32" else ["-ffp-contract=off", "-g0"]
if sys.platform == "win32" and sysconfig.get_config_var("Py_GIL_DISABLED"):
    FLAGS += ["/experimental:c11atomics", "/DPy_GIL_DISABLED=1"]
if sys.platform == "linux":
    FLAGS.append("-fno-plt")  # Calls into the interpreter are a large part of decoding.

core = Extension(
    "tightwire._core",
    ["src/tightwire/_core.pyx"],
    include_dirs=[PARTS.as_posix()],
    depends=sorted(header.as_posix() for header in PARTS.rglob("*.h")),
    extra_compile_args=FLAGS,
    # Cython caches a traceback's frames by line, and only those of the C file are distinct.
    define_macros=[("CYTHON_CLINE_IN_TRACEBACK", "1")],
)

setup(ext_modules=cythonize([core], build_dir="build"))
