from typing import get_args

import numpy as np
import pyroomacoustics
import pytest
import soundfile
from scipy import signal

from avheadd.geometry.axes import direction
from avheadd.geometry.ears import path_difference
from avheadd.geometry.neck import Neck
from avheadd.messages.hearing import Pcm
from avheadd.sim.head import Head
from avheadd.sim.scene import Room, SoundName
from tests.sim.support import NOISELESS, RATE, delay_s, deliveries, level_db, listen

ANECHOIC = f"room.rt60 = 0\n[head]\n{NOISELESS}"
EARS = np.array([Head().left, Head().right])


def true_delay(point, shape="open"):
    return path_difference(np.asarray(point), *EARS, shape) / 343


def sound_file(folder, samples, rate=RATE):
    soundfile.write(folder / "sound.wav", samples, rate, "FLOAT")
    return f"file = '{folder / 'sound.wav'}'\n"


@pytest.mark.parametrize(("azimuth", "elevation", "rate"), [(70, 20, 48000), (-33, 0, 44100), (160, -25, 16000)])
def test_the_delay_is_the_geometrys_to_a_small_part_of_a_sample(azimuth, elevation, rate):
    source = f"[[sources]]\nsound = 'white'\nazimuth_deg = {azimuth}\nelevation_deg = {elevation}"
    heard = listen(f"{ANECHOIC}channel_delay = 21e-6\n{source}", 0.3, config=f"audio.rate = {rate}")
    expected = true_delay(1.5 * direction(azimuth, elevation)) + 21e-6
    assert delay_s(heard[-2048:], rate) == pytest.approx(expected, abs=0.02 / rate)


def test_a_solid_head_lengthens_the_delay_and_shades_the_far_ear():
    heard = listen(f"{ANECHOIC}shape = 'solid'\n[[sources]]\nsound = 'white'\nazimuth_deg = 80", 0.3)
    assert delay_s(heard[-4096:]) == pytest.approx(true_delay(1.5 * direction(80), "solid"), abs=15e-6)
    assert level_db(heard[:, 0]) - level_db(heard[:, 1]) > 6


def test_the_delay_follows_a_turning_head():
    heard = listen(f"{ANECHOIC}[[sources]]\nsound = 'white'", 0.5, lambda t: (120 * t, 40 * t))
    for t in (0.1, 0.25, 0.4):
        expected = true_delay(Neck().to_head((1.5, 0, 0), 120 * t, 40 * t))
        assert delay_s(heard[round(t * RATE) - 256 :][:512]) == pytest.approx(expected, abs=2e-6)


def test_a_moving_source_is_heard_where_it_was_a_flight_ago(tmp_path):
    tone = sound_file(tmp_path, np.sin(2 * np.pi * 3000 * np.arange(RATE) / RATE))
    heard = listen(f"{ANECHOIC}[[sources]]\n{tone}level_db = 80\npath = [[0, 0, 0, 3.5], [1, 0, 0, 0.5]]", 0.8)
    t = emitted = np.arange(len(heard)) / RATE
    for _ in range(5):
        reach = np.linalg.norm(np.outer(3.5 - 3 * emitted, (1, 0, 0)) - EARS[0], axis=1)
        emitted = t - reach / 343
    expected = 0.1 * np.sqrt(2) * np.sin(2 * np.pi * 3000 * emitted) / reach
    assert level_db((heard[:, 0] - expected)[2000:]) < level_db(expected) - 40


def impulse_response(folder, rt60):
    click = sound_file(folder, np.eye(1, 2 * RATE, 100)[0])
    source = f"[[sources]]\n{click}level_db = 60\nazimuth_deg = 30\nelevation_deg = 10"
    return listen(f"room.rt60 = {rt60}\n[head]\n{NOISELESS}{source}", 1.3 * rt60)[100:]


@pytest.mark.parametrize("rt60", [0.3, 0.8])
def test_the_echoes_last_and_weigh_as_in_pyroomacoustics(tmp_path, rt60):
    ours, room = impulse_response(tmp_path, rt60)[:, 0], Room()
    eyring = 1 - np.exp(-0.161 * np.prod(room.size) / (2 * (7 * 6.4 + 6.4 * 3 + 3 * 7)) / rt60)
    peer = pyroomacoustics.ShoeBox(room.size, RATE, materials=pyroomacoustics.Material(eyring), max_order=25)
    peer.add_source(room.head_at + 1.5 * direction(30, 10)).add_microphone(room.head_at + EARS[0]).compute_rir()
    theirs = peer.rir[0][0][pyroomacoustics.constants.get("frac_delay_length") // 2 :]
    band = signal.butter(4, (300, 3000), "bandpass", fs=RATE, output="sos")
    ours, theirs = signal.sosfilt(band, ours), signal.sosfilt(band, theirs)
    assert np.corrcoef(ours[:700], theirs[:700])[0, 1] > 0.97
    ratios = [10 * np.log10(np.sum(h[340:] ** 2) / np.sum(h[:340] ** 2)) for h in (ours, theirs)]
    assert ratios[0] == pytest.approx(ratios[1], abs=1.5)
    assert pyroomacoustics.experimental.measure_rt60(ours, RATE, decay_db=30) == pytest.approx(rt60, rel=0.15)


def test_the_tail_is_alike_in_both_ears_only_in_the_bass(tmp_path):
    tail = impulse_response(tmp_path, 1.5)[4800:24000]
    hz, coherence = signal.coherence(*tail.T, RATE, nperseg=512)
    assert coherence[hz < 200].mean() > 0.8
    assert coherence[hz > 2000].mean() < 0.1


@pytest.mark.parametrize("name", get_args(SoundName))
def test_each_sound_keeps_to_its_times_and_its_level(name):
    source = f"[[sources]]\nsound = '{name}'\nlevel_db = 70\ndistance = 1\nstart = 0.2\nsounding = [[0, 1.7]]"
    heard = listen(ANECHOIC + source, 2, config="audio.rate = 16000")[:, 0]
    assert level_db(heard[:3200]) < 0 and level_db(heard[27400:]) < 0
    assert level_db(heard[3200:3600]) > 45
    assert 60 < level_db(heard[3200:27200]) < 72


def test_a_file_is_played_at_its_own_pitch(tmp_path):
    tone = sound_file(tmp_path, np.sin(2 * np.pi * 1000 * np.arange(2205) / 22050), 22050)
    heard = listen(f"{ANECHOIC}[[sources]]\n{tone}", 0.6)[-24000:, 0]
    assert np.abs(np.fft.rfft(heard)).argmax() * 2 == 1000


def test_the_motors_sound_only_while_the_head_turns_and_from_one_side_of_it():
    heard = listen("", 1.5, lambda t: (np.clip(200 * (t - 0.5), 0, 100), 0))
    before, early, late, after = (heard[round(t * RATE) :][:4096] for t in (0.2, 0.55, 0.85, 1.2))
    assert level_db(early) == pytest.approx(Head().motor_db, abs=1.5)
    assert level_db(before) < 37 and level_db(after) < 37
    assert delay_s(early) == pytest.approx(delay_s(late), abs=2e-6) and delay_s(early) > 50e-6


def test_late_sensors_keep_their_capture_times():
    scene = "[head]\nsensor_delay = '100ms'\nclock_offset = '-30ms'"
    blocks = [(now, m) for now, m in deliveries(scene, 0.3, without=["video"]) if isinstance(m, Pcm)]
    assert len(blocks) == 25
    for now, block in blocks:
        captured = (block.first + len(block.samples) // 8 - 1) / RATE
        assert (block.t / 1e9, now / 1e9) == pytest.approx((captured - 0.03, captured + 0.1), abs=1.01 / RATE)


def test_the_configs_channels_swap_the_ears():
    scene = "[[sources]]\nsound = 'speech'\nazimuth_deg = 40"
    assert (listen(scene, 0.2) == listen(scene, 0.2, config="audio.channels = [1, 0]")[:, ::-1]).all()
