import numpy as np

from bench.unaided import KINDS, TAUGHT_CLIPS, excerpts, lessons, play
from tests.support import DATA, needs_data

GLOWING = 20


@needs_data
def test_the_whole_pipeline_learns_five_pairs_from_real_sounds_and_then_turns_less(tmp_path):
    clips = {kind: paths[:TAUGHT_CLIPS] for kind, paths in excerpts(DATA / "sounds", tmp_path).items()}
    taught = lessons(clips, np.random.default_rng(0))

    curious = play("curious", taught, clips, GLOWING, dark=10, seed=3)
    always = play("always", taught, clips, GLOWING, dark=0, seed=3)

    assert curious.pairs == KINDS
    assert curious.named >= 0.9
    assert 0 < curious.turns <= always.turns / 2
