"""The firmware's core, compiled for this computer and spoken to in raw frames."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avheadd.kernels.firmware import Firmware
from avheadd.servo import protocol
from avheadd.servo.protocol import CONFIGURE, HELLO, IDENTITY, MOVE, PARK, Decoder, encode
from tests.servo.support import differences, largest

PERIOD_S = protocol.PERIOD_MS / 1000
AXIS = {"low": 1400, "high": 4600, "rest": 3000, "start": 3000, "speed": 5000, "parking": 1000, "acceleration": 30000}
GREETING = encode(HELLO, protocol.VERSION)


def configuration(release=False, **changes):
    axis = (AXIS | changes).values()
    return encode(CONFIGURE, *axis, *axis, release)


def connected(**changes):
    firmware = Firmware()
    firmware.receive(GREETING + configuration(**changes))
    return firmware


def pans(firmware, periods, command=b""):
    pulses = []
    for _ in range(periods):
        firmware.receive(command)
        firmware.period()
        pulses.append(firmware.pulses[0])
    return pulses


def move(pulse):
    return encode(MOVE, pulse, pulse)


@pytest.mark.parametrize(
    "heard",
    [b"", GREETING, configuration(), encode(HELLO, protocol.VERSION + 1) + configuration(), b"AT+GCAP\r\n" * 50],
)
def test_no_pulse_before_a_whole_handshake(heard):
    firmware = Firmware()
    firmware.receive(heard)
    assert set(pans(firmware, 100, move(4000))) == {0}


def test_a_host_of_another_version_is_told_ours():
    assert Decoder().feed(Firmware().receive(encode(HELLO, 99))) == [(IDENTITY, (protocol.VERSION, False))]


@pytest.mark.parametrize(
    "wrong",
    [
        {"low": 799},
        {"high": 5201},
        {"rest": 1399},
        {"rest": 4601},
        {"start": 0},
        {"speed": 999},
        {"parking": 0},
        {"acceleration": 19},
        {"acceleration": 2**32 - 1},
    ],
)
def test_an_unsound_configuration_is_ignored(wrong):
    assert set(pans(connected(**wrong), 5)) == {0}


@settings(derandomize=True, deadline=None)
@given(st.integers(1400, 4600), st.integers(1000, 20000), st.integers(2000, 400000))
def test_a_move_is_as_quick_as_the_limits_allow_and_never_overshoots(target, speed, acceleration):
    path = [3000, *pans(connected(speed=speed, acceleration=acceleration), 200, move(target))]
    distance = abs(target - 3000)
    peak = min(speed, math.sqrt(distance * acceleration)) or 1
    assert path.index(target) * PERIOD_S <= distance / peak + peak / acceleration + PERIOD_S
    assert path == sorted(path, reverse=target < 3000)
    assert path[-1] == target


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 0xFFFF) | st.integers(1000, 5000), st.integers(1, 70)), min_size=1))
def test_no_run_of_commands_or_silences_breaks_a_limit(commands):
    firmware, path = connected(), [3000, 3000]
    for target, periods in commands:
        firmware.receive(move(target))
        path += pans(firmware, periods)
    assert AXIS["low"] <= min(path) <= max(path) <= AXIS["high"]
    assert largest(differences(path)) <= AXIS["speed"] * PERIOD_S + 1
    assert largest(differences(differences(path))) <= AXIS["acceleration"] * PERIOD_S**2 + 2


def test_the_slowest_acceleration_crosses_the_whole_range_without_overshoot():
    firmware = connected(low=800, high=5200, start=800, acceleration=20)
    path = pans(firmware, 1600, move(5100))
    assert path == sorted(path)
    assert path[-1] == 5100


def test_silence_parks_slowly_keeps_holding_and_voids_late_commands():
    firmware = connected()
    pans(firmware, 50, move(4500))
    path = pans(firmware, 200)
    assert set(path[: protocol.SILENT_PERIODS - 2]) == {4500}
    assert largest(differences(path)) <= AXIS["parking"] * PERIOD_S
    assert set(path[-50:]) == {AXIS["rest"]}
    assert set(pans(firmware, 20, move(4500))) == {AXIS["rest"]}


def test_noise_does_not_pass_for_a_host():
    firmware, noise = connected(), random.Random(1)
    pans(firmware, 50, move(4500))
    path = [pans(firmware, 1, noise.randbytes(1000))[0] for _ in range(200)]
    assert path == sorted(path, reverse=True)
    assert path[-1] == AXIS["rest"]


def test_release_lets_go_only_at_rest_and_resumes_from_there():
    firmware = connected(release=True)
    assert 0 not in pans(firmware, 100, move(4000))
    path = pans(firmware, 120, encode(PARK))
    assert set(path[path.index(0) - 20 :]) == {AXIS["rest"], 0}
    assert 3000 < pans(firmware, 1, move(4000))[0] < 3020


@pytest.mark.parametrize(("power_cut", "first"), [(False, 4000), (True, 2000)])
def test_the_first_pulse_is_the_chips_own_last_or_else_the_hosts(power_cut, first):
    firmware = connected()
    pans(firmware, 50, move(4000))
    firmware.reset(power_cut)
    assert set(pans(firmware, 5)) == {0}
    firmware.receive(GREETING + configuration(start=2000))
    assert set(pans(firmware, 10)) == {first}


def test_a_head_that_parked_unseen_by_its_host_starts_from_rest_after_a_power_cut_until_it_moves_again():
    firmware = connected()
    pans(firmware, 50, move(4000))
    pans(firmware, 200)
    for hosts_belief, first in ((4000, AXIS["rest"]), (2000, 2000)):
        firmware.reset(power_cut=True)
        firmware.receive(GREETING + configuration(start=hosts_belief))
        assert pans(firmware, 1) == [first]
        pans(firmware, 50, move(2000))


def test_narrower_limits_are_entered_without_a_jump():
    firmware = connected()
    pans(firmware, 50, move(4500))
    firmware.receive(GREETING + configuration(high=3400, speed=1000))
    path = [4500, *pans(firmware, 100, move(4500))]
    assert largest(differences(path)) <= 1000 * PERIOD_S
    assert path[-1] == 3400


def test_weaker_brakes_in_mid_move_still_stop_at_the_limit():
    firmware = connected()
    pans(firmware, 15, move(4600))
    firmware.receive(GREETING + configuration(acceleration=500))
    assert max(pans(firmware, 100, move(4600))) == 4600
