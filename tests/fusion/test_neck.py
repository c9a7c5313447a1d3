import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from avheadd.geometry.axes import angles_deg, to_polar
from avheadd.geometry.neck import Neck, PoseHistory
from avheadd.geometry.polar import point_at
from avheadd.messages.motion import Pose

pivots = st.tuples(*[st.floats(-0.1, 0.1)] * 3)
pans, tilts = st.floats(-170, 170), st.floats(-60, 60)


@given(pivots, pivots, pans, tilts)
def test_the_neck_turns_about_its_pivots(pan_pivot, tilt_pivot, pan, tilt):
    point = np.array([1.0, 0.3, -0.2])
    tilted = Rotation.from_euler("y", -tilt, degrees=True).apply(point - tilt_pivot) + tilt_pivot
    expected = Rotation.from_euler("z", pan, degrees=True).apply(tilted - pan_pivot) + pan_pivot
    neck = Neck(pan_pivot, tilt_pivot)

    assert neck.place(tuple(point), pan, tilt) == pytest.approx(expected)
    assert neck.to_base(point, pan, tilt) == pytest.approx(expected)
    assert neck.to_head(expected, pan, tilt) == pytest.approx(point)


@given(pivots, pivots, pans, tilts, st.floats(1, 5))
def test_aiming_puts_a_point_straight_ahead(pan_pivot, tilt_pivot, azimuth, elevation, distance):
    neck, point = Neck(pan_pivot, tilt_pivot), point_at(azimuth, elevation, distance)

    assert to_polar(point) == pytest.approx((azimuth, elevation, distance), abs=1e-9)
    assert angles_deg(neck.to_head(point, *neck.aim(point))) == pytest.approx((0, 0), abs=1e-6)


def test_poses_are_interpolated_and_only_a_moving_head_is_extrapolated():
    history = PoseHistory()
    history.add(Pose(t=0, pan_deg=0, tilt_deg=0))
    history.add(Pose(t=10**8, pan_deg=10, tilt_deg=-5, moving=True))
    assert history.motion(5 * 10**7) == pytest.approx((5, -2.5, 100, -50))
    assert history.at(10**9) == pytest.approx((15, -7.5))

    history.add(Pose(t=2 * 10**8, pan_deg=12, tilt_deg=-6))
    assert history.motion(10**9) == (12, -6, 0, 0)
