"""The lessons that the network is fitted on. The fit itself needs PyTorch, and is run by hand."""

import numpy as np
import pytest

from avheadd import Locator
from avheadd.audio.tuning import USUAL, design
from tests.audio.reference import Reference
from tests.audio.sounds import foremost
from tests.support import DATA, needs_data
from training.lessons import lessons
from training.rooms import RATE
from training.scenes import scenes

pytestmark = needs_data


@pytest.fixture(scope="module")
def clear_scenes():
    rendered = scenes(sorted((DATA / "speech").glob("*.wav")), np.random.default_rng(0))
    return [scene for scene, _ in zip(rendered, range(30), strict=False) if scene.snr_db > 10]


def test_the_scenes_sound_from_where_they_say(clear_scenes):
    assert {scene.solid for scene in clear_scenes} == {False, True}
    errors = [
        foremost(Locator(RATE, scene.spacing).process(scene.samples[: scene.turns[0].end]), "itd_s")[-1]
        - scene.turns[0].itd
        for scene in clear_scenes
    ]
    assert np.median(np.abs(errors)) < 15e-6


def test_the_lessons_give_the_evidence_that_the_kernel_does(clear_scenes):
    scene = clear_scenes[0]
    locator, onset = Locator(RATE, scene.spacing), list(lessons(scene, np.random.default_rng(0)))[1]
    reference = Reference(design(RATE, locator.ears.max_itd_s, USUAL))
    hop = np.bincount(onset.hops).argmax()
    cues, gates, phasors, bins = (
        rows[onset.hops == hop] for rows in (onset.cues, onset.gates, onset.phasors, onset.bins)
    )
    own, reference.noise_phasor, reference.echo_phasor = (phasors @ [1, 1j]).T
    reference.diffuse = reference.diffuse[bins]
    weights, votes = reference.vote(cues.T, own)

    locator.process(scene.samples[: (scene.turns[0].start // locator.hop - 1 + hop) * locator.hop])
    expected = (reference.steering[:, bins] @ (gates * weights * votes)).real
    assert abs(expected).max() > 1
    assert locator.kernel.evidence == pytest.approx(expected, abs=1e-3 * abs(expected).max())
