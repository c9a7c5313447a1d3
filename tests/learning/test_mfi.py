import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avheadd import MFI
from avheadd.fusion.learning.labels import Labels
from avheadd.fusion.learning.pairs import PairMap
from avheadd.fusion.learning.store import Store
from avheadd.fusion.mfi import StateError

PAIRS = {"bark": "dog", "meow": "cat", "speech": "face"}
POLICIES = ["curious", "paper", "always"]


def meet(mfi, sound, look, frames=8):
    """An object that is seen only if the head turns. Returns the last decision by ear alone."""
    for _ in range(frames):
        by_ear = mfi.observe("visitor", {sound: 0.9}, None)
    for _ in range(frames * by_ear.turn):
        mfi.observe("visitor", {sound: 0.9}, {look: 0.9})
    mfi.release("visitor")
    return by_ear


def trained(rounds=6, **options):
    mfi = MFI(**options)
    for _ in range(rounds):
        for sound, look in PAIRS.items():
            for _ in range(12):
                mfi.observe(0, {sound: 0.9}, {look: 0.9})
            mfi.release(0)
    return mfi


def pairs(mfi):
    return {(pair.audio, pair.visual) for pair in mfi.describe().pairs if pair.share > 0.25}


@pytest.mark.parametrize("policy", POLICIES)
def test_with_nothing_learnt_it_turns_at_once(policy):
    mfi = MFI(policy=policy)
    assert not mfi.needs_name
    for object_id, audio in enumerate([None, {}, {"bark": 1}]):
        decision = mfi.observe(object_id, audio, None)
        assert decision.turn and decision.visual is None and decision.reason


@pytest.mark.parametrize("policy", POLICIES)
def test_either_missing_modality_is_inferred(policy):
    mfi = trained(policy=policy)
    assert pairs(mfi) == set(PAIRS.items())
    for sound, look in PAIRS.items():
        heard, seen = mfi.observe(sound, {sound: 0.9}, None), mfi.observe(look, None, {look: 0.9})
        assert (heard.audio, heard.visual, heard.inferred) == (sound, look, "visual")
        assert (seen.audio, seen.visual, seen.inferred) == (sound, look, "audio")


def test_a_known_sound_is_spared_a_turn_but_an_unknown_or_new_one_is_not():
    mfi = trained()
    waiting = mfi.observe(1, None, None)
    assert mfi.needs_name and not waiting.turn and "waiting" in waiting.reason
    known = meet(mfi, "bark", "dog")
    assert not known.turn and known.confidence > 0.85 and known.reason == "bark is known to come from dog"
    assert mfi.observe(1, {}, None)[:3] == (None, None, True)
    assert meet(mfi, "moo", "cow")[:3] == ("moo", None, True)
    assert ("moo", "cow") in pairs(mfi)


def test_a_new_sound_too_short_for_a_second_frame_still_gets_its_turn():
    mfi = trained()
    mfi.observe(1, {"clap": 1}, None, t=0)
    assert mfi.observe(1, None, None, t=0.1).turn


def test_a_turn_is_wanted_until_the_object_is_seen():
    mfi = trained()
    assert mfi.observe(1, {}, None).turn
    assert all(mfi.observe(1, {"bark": 1}, None).turn for _ in range(5))
    assert not mfi.observe(1, None, {"dog": 1}).turn


@pytest.mark.parametrize("listed", ["speech", "Speech", "face"])
@pytest.mark.parametrize("policy", ["curious", "paper"])
def test_listed_classes_always_get_a_look(policy, listed):
    mfi = trained(policy=policy, always_look=[listed])
    assert all(meet(mfi, "speech", "face").turn for _ in range(10))
    assert "always" in mfi.observe(1, {"speech": 1}, {"face": 1}).reason


def test_policy_always_turns_to_what_it_knows():
    mfi = trained(policy="always")
    assert not mfi.needs_name and meet(mfi, "bark", "dog")[:3] == ("bark", "dog", True)


def test_k_head_sets_how_soon_the_paper_trusts_a_pair():
    def turns(k_head):
        mfi = trained(policy="paper", k_head=k_head)
        meet(mfi, "bark", "cat")
        return sum(meet(mfi, "bark", "dog").turn for _ in range(30))

    assert turns(0.3) < turns(0.75) < turns(0.95)


def test_dynamic_weighting_attends_to_the_rare_pair_only():
    mfi = trained(dynamic_weighting=True, rounds=3)
    for _ in range(20):
        meet(mfi, "bark", "dog")
    for _ in range(3):
        mfi.observe(0, {"meow": 1}, {"cat": 1})
        mfi.release(0)
    decisions = [mfi.observe(1, {"meow": 1}, None, t) for t in (0.0, 0.2, 0.4)]
    assert [decision.turn for decision in decisions] == [False, False, True]
    assert decisions[-1].reason == "meow from cat is rare here"
    assert not any(mfi.observe(2, {"bark": 1}, {"dog": 1}, t).turn for t in (0.0, 0.2, 0.4, 5.0))


@pytest.mark.parametrize("wrong", ["audio", "visual"])
def test_a_wavering_classifier_is_corrected_by_the_other(wrong):
    def names(*other_frames):
        mfi = trained()
        for sound, look in [("bark", "dog"), ("meow", "cat")]:
            frames = {"audio": {sound: 1}, "visual": {look: 1}}
            for other in other_frames or [None]:
                decision = mfi.observe(1, **{"audio": other, "visual": other, wrong: frames[wrong]})
        return getattr(decision, wrong)

    assert names() == {"audio": "meow", "visual": "cat"}[wrong]
    assert names({"audio": {"dog": 1}, "visual": {"bark": 1}}[wrong]) == {"audio": "bark", "visual": "dog"}[wrong]


def test_a_close_call_is_settled_by_the_other_modality():
    mfi = trained()
    for _ in range(10):
        decision = mfi.observe(1, {"meow": 0.52, "bark": 0.5}, {"dog": 0.9})
    assert decision[:2] == ("bark", "dog")


def test_objects_present_at_once_keep_their_own_evidence():
    mfi = MFI()
    for t in np.cumsum(np.random.default_rng(0).exponential(0.1, 10)):
        for sound, look in PAIRS.items():
            assert mfi.observe(sound, {sound: 1}, {look: 1}, t)[:2] == (sound, look)
    for sound in PAIRS:
        mfi.release(sound)
    assert pairs(mfi) == set(PAIRS.items())


def test_a_sound_with_two_looks_is_always_looked_at():
    mfi = trained(rounds=1, policy="always")
    for look in ["robot", "face"] * 3:
        meet(mfi, "speech", look)
    curious = MFI()
    curious.restore(mfi.to_bytes())
    assert {("speech", "robot"), ("speech", "face")} < pairs(curious)
    assert meet(curious, "speech", "face").reason == "speech has come from more than one kind of thing"


def test_a_changed_pair_is_found_and_replaced():
    mfi = trained()
    turns = [meet(mfi, "bark", "robot").turn for _ in range(40)]
    assert pairs(mfi) == set({**PAIRS, "bark": "robot"}.items()) and sum(turns[-10:]) < 5


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("how", ["discard", "freeze", "unknown sound"])
def test_some_encounters_leave_no_trace(policy, how):
    mfi = trained(policy=policy)
    state, revision, mfi.frozen = mfi.to_bytes(), mfi.revision, how == "freeze"
    for _ in range(10):
        mfi.observe(1, {} if how == "unknown sound" else {"bark": 1}, {"cat": 1})
    (mfi.discard if how == "discard" else mfi.release)(1)
    assert (mfi.to_bytes(), mfi.revision) == (state, revision)


@pytest.mark.parametrize("policy", POLICIES)
def test_what_was_unseen_or_unrecognised_teaches_no_pair(policy):
    mfi = MFI(policy=policy)
    mfi.observe(1, {"speech": 1}, {"lamp": 1})
    mfi.unsee(1)
    assert mfi.observe(1, None, None)[:3] == ("speech", None, True)
    mfi.observe(2, {"speech": 1}, {})
    for object_id in (1, 2, "never met"):
        mfi.release(object_id)
    assert not mfi.describe().pairs


@pytest.mark.parametrize("policy", POLICIES)
def test_state_survives_a_restart_with_added_and_reordered_classes(policy):
    sounds, looks = ["moo", "meow", "bark"], ["cow", *[f"thing {i}" for i in range(40)], "dog"]
    mfi = MFI(sounds, looks, policy)
    mfi.restore(trained(policy=policy).to_bytes())
    assert mfi.audio_labels == (*sounds, "speech")
    assert mfi.observe(1, [0, 0, 0.9, 0], None)[:2] == ("bark", "dog")
    assert pairs(mfi) == set(PAIRS.items())


@pytest.mark.parametrize("policy", POLICIES)
def test_a_restored_mfi_goes_on_exactly_as_the_first(policy):
    first, second = trained(policy=policy), MFI(policy=policy)
    second.restore(first.to_bytes())
    for sound, look in [("bark", "cat"), ("moo", "cow"), ("meow", "cat")] * 3:
        assert meet(first, sound, look) == meet(second, sound, look)
    assert first.to_bytes() == second.to_bytes()


def test_running_under_another_policy_loses_nothing():
    paper, back = MFI(policy="paper"), MFI()
    paper.restore(trained().to_bytes())
    meet(paper, "moo", "cow")
    back.restore(paper.to_bytes())
    assert pairs(back) == set(PAIRS.items())


STATE = trained().to_bytes()


@given(st.integers(0, len(STATE) - 1), st.sampled_from(["cut", "flip", "append"]))
def test_damaged_state_is_refused_and_changes_nothing(at, how):
    flipped = STATE[:at] + bytes([STATE[at] ^ 0xFF]) + STATE[at + 1 :]
    mfi = trained(rounds=1)
    before = mfi.to_bytes()
    with pytest.raises(StateError):
        mfi.restore({"cut": STATE[:at], "flip": flipped, "append": STATE + b"x"}[how])
    assert mfi.to_bytes() == before


def test_reset_forgets_everything():
    mfi = trained()
    mfi.reset()
    assert mfi.to_bytes() == MFI().to_bytes()


def test_inference_comes_from_the_maps_weights():
    mfi = trained()
    som = mfi._learner.map.som
    som.weights = som.weights[:, [0, 1, 2, 4, 3, 5]]  # dog and cat change places
    mfi.restore(mfi.to_bytes())
    assert mfi.observe(1, {"bark": 1}, None).visual == "cat"


def test_a_full_map_gives_up_its_least_used_pairs():
    sounds, looks = Labels("audio", list("abcdefghijkl")), Labels("visual", list("abcdefghijkl"))
    pair_map, one_hot = PairMap(Store(sounds, looks), sounds, looks), np.eye(12)
    for sound, look in [(0, 0)] * 5 + list(np.ndindex(12, 12))[12:]:
        pair_map.learn(one_hot[sound], one_hot[look])
    assert pair_map.looks.all() and pair_map.shares()[0].argmax() == 0 and pair_map.shares()[0, 0] > 0.4


def test_only_labels_that_stand_out_are_added():
    mfi = MFI()
    assert mfi.observe(1, {"bark": 0.8, "yip": 0.5, **{f"other {i}": 0.01 for i in range(500)}}, None).audio == "bark"
    assert mfi.audio_labels == ("bark", "yip")


@pytest.mark.parametrize("audio", [[1], [1, np.nan], [[1, 0]], {"new": np.inf}, {"": 1}, {3: 1}])
def test_bad_scores_are_refused_and_add_no_label(audio):
    mfi = MFI(["bark", "meow"], ["dog"])
    with pytest.raises(ValueError, match="audio"):
        mfi.observe(1, audio, None)
    assert mfi.audio_labels == ("bark", "meow")


@pytest.mark.parametrize(
    "options", [{"policy": "nosy"}, {"k_head": 2}, {"audio_labels": ["a", "a"]}, {"always_look": "speech"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError):
        MFI(**options)


frames = st.none() | st.dictionaries(st.sampled_from("abcd"), st.floats(-2, 2), max_size=3)
steps = st.tuples(
    st.integers(0, 2), frames, frames, st.none() | st.floats(0, 99), st.sampled_from([None, "release", "unsee"])
)


@given(st.sampled_from(POLICIES), st.lists(steps, min_size=10, max_size=40))
@pytest.mark.filterwarnings("error")
def test_any_order_of_calls_gives_sound_decisions_and_a_state_that_loads(policy, script):
    mfi = MFI(policy=policy, dynamic_weighting=True)
    for object_id, audio, visual, t, then in script:
        decision = mfi.observe(object_id, audio, visual, t)
        assert 0 <= decision.confidence <= 1 + 1e-9 and decision.reason
        if then:
            getattr(mfi, then)(object_id)
    description = mfi.describe()
    mfi.restore(mfi.to_bytes())
    assert mfi.describe() == description
