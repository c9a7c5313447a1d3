import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avheadd.geometry.axes import angles_deg, direction, from_uvd, to_uvd
from avheadd.geometry.ears import Ears
from avheadd.geometry.neck import Neck, PoseHistory
from avheadd.messages.motion import Pose
from avheadd.units import MILLISECOND

ANGLES = st.floats(-80, 80)


def test_left_and_up_are_positive_everywhere():
    point = direction(30, 10)
    assert point[1] > 0 and point[2] > 0
    assert np.all(to_uvd(point)[:2] < 0)  # optical axes run right and down
    assert Ears.spaced(0.16).itd(point) > 0
    assert Neck().to_base([1, 0, 0], 30, 10) == pytest.approx(point)


@given(ANGLES, ANGLES)
def test_conversions_come_back(azimuth, elevation):
    point, neck = 2 * direction(azimuth, elevation), Neck((-0.05, 0, -0.1), (-0.02, 0, -0.04))
    assert angles_deg(point) == pytest.approx((azimuth, elevation), abs=1e-6)
    assert from_uvd(to_uvd(point)) == pytest.approx(point)
    assert neck.to_head(neck.to_base(point, elevation, azimuth), elevation, azimuth) == pytest.approx(point)


def test_a_pivot_behind_the_cameras_swings_them_sideways():
    assert Neck(pan_pivot=(-0.1, 0, 0)).to_base([0, 0, 0], 90, 0) == pytest.approx([-0.1, 0.1, 0])


@pytest.mark.parametrize("head", ["open", "solid"])
def test_a_delay_reads_back_as_its_azimuth(head):
    ears = Ears.spaced(0.16, head)
    for azimuth in range(-85, 86, 17):
        assert ears.azimuth_deg(float(ears.itd(2 * direction(azimuth)))) == pytest.approx(azimuth, abs=0.05)
    assert (ears.azimuth_deg(1.0), ears.azimuth_deg(-1.0)) == (90, -90)


def test_a_solid_head_lengthens_the_delay_as_woodworth_has_it():
    assert Ears.spaced(0.18, "solid").max_itd_s == pytest.approx(0.09 * (1 + np.pi / 2) / 343, rel=0.02)


def test_the_pose_at_capture_is_interpolated_and_only_briefly_extrapolated():
    history = PoseHistory()
    assert history.at(5) == (0, 0)
    for step in range(1000):
        history.add(Pose(t=20 * step * MILLISECOND, pan_deg=step / 10, tilt_deg=0, moving=True))
    assert history.at(19_010 * MILLISECOND)[0] == pytest.approx(95.05)
    assert 99.9 < history.at(60_000 * MILLISECOND)[0] < 100.5
