"""Builds a kernel with another compiler or other flags, into a copy of the checkout."""

import shutil
import sys

from Cython.Build.Dependencies import DistutilsInfo

import setup as project
from tests.rigs import output_of
from tests.support import ROOT


def c_files(name):
    """Those that csrc/NAME.pyx wraps."""
    sources = DistutilsInfo((ROOT / "csrc" / f"{name}.pyx").read_text()).values["sources"]
    return [ROOT / source for source in sources]


def copy_with_kernel(name, folder, compiler, inputs):
    """Fills `folder` with the Python code and this kernel alone. `compiler` is a command with Python's headers on its
    path, and `inputs` are the kernel's C files, or what they were compiled to."""
    for part in ("avheadd", "bench", "tests"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("*.so", "results"))
    shutil.copy(ROOT / "pyproject.toml", folder)

    wrapper, module = folder / f"{name}.c", folder / "avheadd" / "kernels" / f"{name}.so"
    directives = [f"-X{key}={value}" for key, value in project.DIRECTIVES.items()]
    cython = sys.executable, "-m", "cython", *directives, f"--module-name=avheadd.kernels.{name}"
    output_of(*cython, ROOT / "csrc" / f"{name}.pyx", "-o", wrapper)
    output_of(*compiler, "-shared", "-fPIC", f"-I{ROOT}/csrc", wrapper, *inputs, "-lm", "-o", module)
