"""What the fuzz tests share. They are short and seeded: FUZZ_SCALE=100 makes them long, and FUZZ_SEED changes them."""

import os

SCALE, SEED = int(os.environ.get("FUZZ_SCALE", 1)), int(os.environ.get("FUZZ_SEED", 1))

SANITIZING_COMPILER = (
    "gcc",
    "-O1",
    "-g",
    "-fsanitize=address,undefined,bounds-strict,float-cast-overflow",
    "-fno-sanitize-recover=all",
)
