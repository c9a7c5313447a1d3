"""The kernels on 64-bit Arm, as on a Pi: they vectorise, and agree with numpy. Emulation says nothing of speed."""

import re
import shutil
import sys

import pytest
from Cython.Build.Dependencies import DistutilsInfo

import setup as project
from tests.rigs import needs_debian_pc, output_of, program
from tests.rigs.arm import ArmPython
from tests.support import ROOT

pytestmark = [needs_debian_pc, pytest.mark.timeout(1200)]

# The kernels that a real head runs, and the tests that compare each with its numpy reference.
TESTS = {
    "hearing": "tests/audio/test_kernel.py",
    "msom": "tests/learning/test_msom.py",
    "spots": "tests/video/test_find_blobs.py",
}

KERNEL_NAME = re.compile(r"^KERNEL [^(]*?(\w+)\(", re.MULTILINE)
# Arithmetic on a whole NEON register. Moves don't count, since scalar code uses them too.
VECTOR_ARITHMETIC = re.compile(r"^\t[fus]?q?(?:add|sub|mul|mla|mls|max|min|abd|cm)\w*\tv\d+\.(?:16b|8h|4s|2d)", re.M)


def cross_compiler(*arguments):
    compiler = program("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu")
    return output_of(compiler, "-fPIC", "-Icsrc", *arguments, cwd=ROOT)


@pytest.fixture(scope="module", params=TESTS)
def kernel(request, tmp_path_factory):
    """Its name, and the assembly of each of its C files under the flags of a real build."""
    name, folder = request.param, tmp_path_factory.mktemp("arm")
    sources = DistutilsInfo((ROOT / "csrc" / f"{name}.pyx").read_text()).values["sources"]
    assembly = {ROOT / source: folder / f"{(ROOT / source).stem}.s" for source in sources}
    for source, product in assembly.items():
        cross_compiler(*project.FLAGS, "-S", source, "-o", product)
    return name, assembly


def test_every_kernel_function_vectorises(kernel):
    counts = {}
    for source, product in kernel[1].items():
        for function in KERNEL_NAME.findall(source.read_text()):
            body = re.search(rf"^{function}:$.*?^\t\.size\t{function},", product.read_text(), re.MULTILINE | re.DOTALL)
            counts[function] = len(VECTOR_ARITHMETIC.findall(body[0]))
    print("NEON arithmetic instructions:", counts)
    assert counts and all(counts.values()), counts


def test_it_agrees_with_its_numpy_reference(kernel, tmp_path):
    name, assembly = kernel
    python, wrapper = ArmPython(), tmp_path / f"{name}.c"
    for folder in ("avheadd", "bench", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.so", "results"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)

    directives = [f"-X{key}={value}" for key, value in project.DIRECTIVES.items()]
    cython = sys.executable, "-m", "cython", *directives, f"--module-name=avheadd.kernels.{name}"
    output_of(*cython, ROOT / "csrc" / f"{name}.pyx", "-o", wrapper)
    module = tmp_path / "avheadd" / "kernels" / f"{name}.so"
    cross_compiler("-shared", *python.include_flags, wrapper, *assembly.values(), "-lm", "-o", module)

    report = output_of(*python.command, "-m", "pytest", "--quiet", "--timeout=0", "-k=numpy", TESTS[name], cwd=tmp_path)
    print(report)
    assert " passed" in report and "skipped" not in report
