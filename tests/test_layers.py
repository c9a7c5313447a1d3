"""Who may import whom."""

import ast
import graphlib

from tests.support import ROOT

GROUND = {"errors", "units", "files", "paths", "stage", "kernels", "config", "messages", "geometry", "bus"}
WORKERS = {"audio", "video", "fusion", "servo", "classify"}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "avheadd").rglob("*.py")
}


def imports(module):
    """Late imports and those for types count too. The package's own lazy exports don't."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("avheadd"):
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                if (target := name if name in MODULES else node.module) != "avheadd":
                    yield target


def part(module):
    return [*module.split("."), ""][1]


def test_the_ground_floor_and_each_worker_import_only_the_ground_floor():
    strays = [
        (module, target)
        for module in MODULES
        for target in imports(module)
        if part(module) in GROUND | WORKERS and part(target) not in GROUND | {part(module)}
    ]
    assert strays == []


def test_only_commands_import_commands():
    callers = {module for module in MODULES for target in imports(module) if part(target) == "cli"}
    assert {part(module) for module in callers} == {"cli", "__main__"}


def test_there_is_no_cycle():
    graph = {module: set(imports(module)) for module in MODULES}
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= MODULES.keys()
