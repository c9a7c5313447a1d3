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


def mangled(data, dice):
    data = bytearray(data)
    for _ in range(dice.choice([0, 1, 1, 3])):
        at = dice.randrange(len(data) + 1)
        filler = dice.choice([dice.randbytes(dice.randrange(3)), b"\xc0", b"\xdb", b"\xff\xff", dice.randbytes(200)])
        data[at : at + dice.randrange(3)] = filler
    return bytes(data)
