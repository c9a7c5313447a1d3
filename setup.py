"""Builds each csrc/NAME.pyx as avheadd.kernels.NAME. A .pyx names its C files in a `distutils` comment.

Also ships firmware/ and systemd/ inside the package, so that each has one copy in the source."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_py import build_py

# No -march and no -ffast-math: csrc/simd.h picks instructions at run time, and kernels must see NaN.
# Python's own flags have -fwrapv, under which GCC leaves loops with int indices scalar.
FLAGS = ["-O3", "-g0", "-fno-wrapv", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast", "-Wno-psabi"]
DIRECTIVES = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True}
SHIPPED = ("firmware/Makefile", "firmware/*.[ch]", "systemd/*")


def kernel(source: Path) -> Extension:
    return Extension(
        f"avheadd.kernels.{source.stem}",
        [str(source)],
        include_dirs=["csrc", "firmware"],
        depends=[str(header) for header in sorted(Path("csrc").glob("*.h"))],
        libraries=["m"],
        extra_compile_args=FLAGS,
    )


class BuildWithShippedFiles(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            for source in (path for pattern in SHIPPED for path in Path().glob(pattern)):
                destination = Path(self.build_lib, "avheadd", source)
                self.mkpath(str(destination.parent))
                self.copy_file(str(source), str(destination))


if __name__ == "__main__":
    kernels = [kernel(source) for source in sorted(Path("csrc").glob("*.pyx"))]
    setup(
        ext_modules=cythonize(kernels, build_dir="build/cython", compiler_directives=DIRECTIVES),
        cmdclass={"build_py": BuildWithShippedFiles},
        options={"build_ext": {"parallel": 2}},  # more compilers at once than this overfill a small Pi's memory
    )
