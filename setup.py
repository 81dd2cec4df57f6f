"""Compiles every .pyx file, and every .py file that has a .pxd beside it."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE = Path("src")
FLAGS = [] if os.name == "nt" else ["-O3", "-g0", "-Wall"]
FLAGS += ["-fno-plt"] * (sys.platform == "linux")
FLAGS += os.environ.get("SSE_FAST_CFLAGS", "").split()  # Unlike CFLAGS, these come last, and so win.
DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # Annotations are for mypy; the .pxd files hold the C types.
    "auto_pickle": False,
    "c_string_encoding": "ascii",  # A member's name is a str in the source, and a constant to the C compiler.
    "freethreading_compatible": True,
}


def extension(path: Path) -> Extension:
    name = ".".join(path.relative_to(SOURCE).with_suffix("").parts)
    return Extension(name, [path.as_posix()], extra_compile_args=FLAGS)


typed_python = [path for path in SOURCE.rglob("*.py") if path.with_suffix(".pxd").exists()]
setup(
    ext_modules=cythonize(
        [extension(path) for path in sorted([*SOURCE.rglob("*.pyx"), *typed_python])],
        build_dir="build/cython",
        include_path=[str(SOURCE)],
        compiler_directives=DIRECTIVES,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
