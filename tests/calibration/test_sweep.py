import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from msgspec.structs import replace

from avheadd.calibration import CalibrationError
from avheadd.calibration.delay_table import make_table
from avheadd.calibration.servos import Response, corrected
from avheadd.calibration.session import Simulated
from avheadd.calibration.sweep import TOPICS, Sweep
from avheadd.config.servo import Axis
from avheadd.config.writing import edited
from avheadd.geometry.axes import direction
from avheadd.geometry.ears import Ears
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Sound
from avheadd.messages.motion import Pose
from avheadd.messages.requests import Look
from avheadd.sim.head import Joint
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import load_scene
from bench import calibration_dummy
from tests.support import DATA, needs_data

STAND = load_scene("stand")
SMALL = "video = { width = 320, height = 240 }\n"


def swept(scene, config=SMALL):
    sim = Lockstep(scene, config, stages={"classify": None})
    return Sweep(Simulated(sim, TOPICS), (0.14, 0), lambda *_: None).run()


def test_wrong_servos_are_put_right_and_a_solid_head_gets_its_table():
    pan, tilt = Joint(gain=1.3, reversed=True, lag=0.09), Joint(gain=0.8, lag=0.02)
    scene = replace(STAND, head=replace(STAND.head, pan=pan, tilt=tilt, shape="solid"))
    result = swept(scene)
    assert result.gains == pytest.approx({"pan": -1.3, "tilt": 0.8}, rel=0.005)
    assert (result.servos["pan"]["lag"], result.servos["tilt"]["lag"]) == pytest.approx((0.09, 0.02), abs=0.006)
    changes = {f"servo.{axis}.{name}": value for axis, new in result.servos.items() for name, value in new.items()}
    sim = Lockstep(scene, edited("", changes | {"calibration.delays": result.table}), cameras=False)
    sim.request(Look(50, 20))
    sim.collect(1.5, Pose)
    assert sim.neck.angles_deg == pytest.approx((50, 20), abs=0.6)
    sim.send(Mode(t=sim.now, calibrating=True))
    for pan_deg in (-72, -45, 25, 65):
        sim.request(Look(pan_deg, 0))
        bearings = [sound.sources[0].azimuth_deg for sound in sim.collect(2.5, Sound)[-50:]]
        assert np.median(bearings) == pytest.approx(-pan_deg, abs=1.5)


def test_a_neck_with_one_joint_and_no_known_travel():
    config = Lockstep(STAND, SMALL, stages={"classify": None}).config
    result = swept(STAND, replace(config, servo=replace(config.servo, pan=Axis(), tilt=Axis(travel_deg=(0, 0)))))
    assert list(result.servos) == ["pan"]
    assert "travel_deg" not in result.servos["pan"]
    assert result.table is None
    assert "45 degrees" in result.why_no_table


@pytest.mark.parametrize(
    ("phone", "advice"),
    [({"colour": None}, "no light"), ({"sound": None}, "no noise"), ({"wave": (8, 6, 0.2)}, "stand|other axis")],
)
def test_a_bad_stand_is_refused(phone, advice):
    with pytest.raises(CalibrationError, match=advice):
        swept(replace(STAND, sources=(replace(STAND.sources[0], **phone),)), SMALL + 'audio.head = "solid"')


@given(st.floats(-60, -1), st.floats(1, 60), st.floats(0.5, 2), st.booleans(), st.booleans(), st.floats(0, 1))
def test_no_correction_lets_a_servo_get_further(low, high, size, wrong_way, was_reversed, rest):
    assume(high - low > 6)
    old = Axis(
        travel_deg=(low, high), reversed=was_reversed, centre_deg=5, rest_deg=min(low + rest * (high - low), high)
    )
    new = replace(old, **corrected("pan", old, Response(-size if wrong_way else size), measured=False))
    before = sorted(map(old.to_shaft, old.limits_deg))
    assert all(before[0] - 1e-9 <= new.to_shaft(angle) <= before[1] + 1e-9 for angle in new.limits_deg)
    assert low <= new.limits_deg[0] <= new.rest_deg <= new.limits_deg[1] <= high


def test_a_table_survives_an_echo_and_names_a_swap():
    ears, points = Ears.spaced(0.18, "solid"), 2 * direction(np.arange(-60, 61, 10))
    delays = ears.itd(points)
    echoed = np.where(np.arange(len(delays)) == 10, -2e-4, delays)
    tabled, wide = Ears.spaced(0.18, "solid", make_table(ears, points, echoed)), 2 * direction(np.arange(-85, 86, 5))
    assert tabled.itd(wide) == pytest.approx(ears.itd(wide), abs=4e-6)
    with pytest.raises(CalibrationError, match="swapped"):
        make_table(ears, points, -delays)


@needs_data
def test_a_real_dummy_head_in_a_real_room():
    room = DATA / "rooms" / "Room_C"
    table, noise = calibration_dummy.swept_table(room), calibration_dummy.white(2)
    assert calibration_dummy.errors_deg(room, table, noise, steady=True).max() < 3
