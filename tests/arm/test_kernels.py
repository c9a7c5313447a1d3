"""The kernels on 64-bit Arm, as on a Pi: they vectorise, and agree with numpy. Emulation says nothing of speed."""

import re

import pytest

import setup as project
from tests.rigs import needs_debian_pc, output_of, program
from tests.rigs.arm import ArmPython
from tests.rigs.extensions import c_files, copy_with_kernel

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


def cross_compiler():
    return program("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu")


@pytest.fixture(scope="module", params=TESTS)
def kernel(request, tmp_path_factory):
    """Its name, and the assembly of each of its C files under the flags of a real build."""
    name, folder = request.param, tmp_path_factory.mktemp("arm")
    assembly = {source: folder / f"{source.stem}.s" for source in c_files(name)}
    for source, product in assembly.items():
        output_of(cross_compiler(), "-fPIC", *project.FLAGS, "-S", source, "-o", product)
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
    python = ArmPython()
    copy_with_kernel(name, tmp_path, [cross_compiler(), *python.include_flags], assembly.values())
    report = output_of(*python.command, "-m", "pytest", "--quiet", "--timeout=0", "-k=numpy", TESTS[name], cwd=tmp_path)
    print(report)
    assert " passed" in report and "skipped" not in report
