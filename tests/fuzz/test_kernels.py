"""The kernels that a real head runs, under AddressSanitizer and UBSan."""

import os
import sys
import sysconfig

import pytest

import setup as project
from tests.fuzz.drive import DRIVERS
from tests.rigs import output_of
from tests.rigs.extensions import c_files, copy_with_kernel
from tests.rigs.fuzzing import SANITIZING_COMPILER, SCALE, SEED

ROUNDS = 60
ONE_COPY = "-Dtarget_clones(...)=used"  # each x86 level has the same source, and would take as long to build


def sanitized_environment():
    """Python isn't built with the sanitizer, so that is loaded first. It is given every allocation to watch."""
    libraries = [output_of("gcc", f"-print-file-name={name}").strip() for name in ("libasan.so", "libstdc++.so.6")]
    return os.environ | {"LD_PRELOAD": " ".join(libraries), "ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"}


@pytest.mark.parametrize("name", DRIVERS)
def test_odd_input_is_served_or_refused_with_no_stray_access(name, tmp_path):
    gcc, *sanitizing = SANITIZING_COMPILER
    compiler = gcc, *project.FLAGS, *sanitizing, ONE_COPY
    output_of(*compiler, "-fPIC", "-c", *c_files(name), cwd=tmp_path)
    # Python's own structs end in arrays that are longer than they say, and Cython's wrapper is slow to optimise.
    for_wrapper = "-fno-sanitize=bounds-strict", "-O0", f"-I{sysconfig.get_path('include')}"
    copy_with_kernel(name, tmp_path, [*compiler, *for_wrapper], list(tmp_path.glob("*.o")))

    rounds = ROUNDS * SCALE
    command = sys.executable, "-m", "tests.fuzz.drive", name, str(SEED), str(rounds)
    module, fruitful = output_of(*command, cwd=tmp_path, env=sanitized_environment()).splitlines()
    print(f"{fruitful} of {rounds} rounds gave a result")
    assert module.startswith(str(tmp_path)), "the ordinary build ran instead"
    assert int(fruitful) > rounds / 10, "the fuzzer hardly got past the checks"
