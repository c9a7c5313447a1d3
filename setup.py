"""Builds each csrc/NAME.pyx as avheadd.kernels.NAME. A .pyx names its C files in a `distutils` comment."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# No -march and no -ffast-math: csrc/simd.h picks instructions at run time, and kernels must see NaN.
# Python's own flags have -fwrapv, under which GCC leaves loops with int indices scalar.
FLAGS = ["-O3", "-g0", "-fno-wrapv", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast", "-Wno-psabi"]
DIRECTIVES = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True}


def kernel(source: Path) -> Extension:
    return Extension(
        f"avheadd.kernels.{source.stem}",
        [str(source)],
        include_dirs=["csrc", "firmware"],
        depends=["csrc/simd.h"],
        libraries=["m"],
        extra_compile_args=FLAGS,
    )


if __name__ == "__main__":
    kernels = [kernel(source) for source in sorted(Path("csrc").glob("*.pyx"))]
    setup(ext_modules=cythonize(kernels, build_dir="build/cython", compiler_directives=DIRECTIVES))
