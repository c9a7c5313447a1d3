import time

import cv2
import pytest

from avheadd.config.video import Video
from avheadd.errors import DeviceError
from avheadd.messages.health import Mode
from avheadd.units import MILLISECOND, SECOND
from avheadd.video import devices, sensor
from tests.support import wait_for
from tests.video.fake_v4l2 import AUTOMATIC, FakeCamera

NORMAL, CALIBRATING = Mode(t=0), Mode(t=0, calibrating=True)


class Bench:
    """Cameras on USB buses, with the nodes and the sysfs entries that the kernel would make."""

    def __init__(self, root):
        self.root, self.cameras, self.opened = root, {}, []

    def plug(self, name, camera, bus=1, mbit=480):
        port = self.root / "usb" / name
        (port / "interface").mkdir(parents=True)
        (port / "busnum").write_text(f"{bus}\n")
        (port / "speed").write_text(f"{mbit}\n")
        (self.root / "sys" / name).mkdir(parents=True)
        (self.root / "sys" / name / "device").symlink_to(port / "interface")
        (self.root / name).touch()
        self.cameras[str(self.root / name)] = camera
        return str(self.root / name)

    def open(self, **settings):
        self.opened.append(sensor.Cameras(Video(**settings)))
        return self.opened[-1]

    def pair(self, left, right, buses=(1, 2), mbit=480, **settings):
        paths = self.plug("video0", left, buses[0], mbit), self.plug("video2", right, buses[1], mbit)
        return self.open(left=paths[0], right=paths[1], **settings)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    monkeypatch.setattr(devices, "SYSFS", tmp_path / "sys")
    monkeypatch.setattr(cv2, "VideoCapture", lambda path, backend: bench.cameras[path].open())
    monkeypatch.setattr(sensor, "FIRST_FRAME_S", 1.5)
    monkeypatch.setattr(sensor, "STALL", 60 * SECOND)
    yield bench
    for cameras in bench.opened:
        cameras.close()


def read(cameras, mode=NORMAL):
    return wait_for(lambda: cameras.read(mode))


def shades(frames):
    return frames.left.pixels[0], frames.right.pixels[0]


@pytest.mark.parametrize(
    "buses, mbit, format", [((1, 2), 480, "yuyv"), ((1, 1), 480, "bgr"), ((2, 2), 5000, "yuyv"), ((1, 2), 12, "bgr")]
)
def test_frames_are_raw_where_the_bus_has_room(bench, buses, mbit, format):
    frames = read(bench.pair(FakeCamera(10), FakeCamera(20), buses, mbit))
    assert (frames.left.format, frames.right.format, shades(frames)) == (format, format, (10, 20))
    assert frames.left.array().shape[:2] == (480, 640)


def test_each_camera_gets_the_format_that_reaches_the_rate(bench):
    slow_when_raw = FakeCamera(10, {"YUYV": (640, 480, 10), "MJPG": (640, 480, 30)})
    details = bench.pair(slow_when_raw, FakeCamera(20, {"GREY": (640, 480, 15)})).details()
    assert (details["left"]["format"], details["right"]["format"]) == ("mjpeg", "grey")


@pytest.mark.parametrize("swap, expected", [(False, (10, 11)), (True, (11, 10))])
def test_a_side_by_side_frame_is_split(bench, swap, expected):
    path = bench.plug("video0", FakeCamera(10, {"MJPG": (1280, 480, 30)}))
    frames = read(bench.open(side_by_side=path, swap=swap))
    assert (set(frames.left.pixels), set(frames.right.pixels)) == tuple({shade} for shade in expected)
    assert (frames.left.width, frames.left.t) == (640, frames.right.t)


def test_a_slow_reader_gets_the_newest_frame(bench):
    camera = FakeCamera(10, {"YUYV": (1280, 480, 30)}, free_running=False)
    cameras = bench.open(side_by_side=bench.plug("video0", camera))
    for shade in 30, 40, 50, 50:
        camera.frames.put(shade)
    wait_for(camera.frames.empty)
    assert shades(read(cameras)) == (50, 51)


def test_capture_time_is_the_drivers_if_that_is_plausible(bench):
    before = time.monotonic_ns()
    frames = read(bench.pair(FakeCamera(10, stamp_offset_ms=-200), FakeCamera(20, stamp_offset_ms=1e12)))
    assert before - 201 * MILLISECOND < frames.t == frames.left.t < frames.arrived - 199 * MILLISECOND
    assert before < frames.right.t <= frames.arrived


def test_exposure_is_automatic_short_while_calibrating_and_left_automatic(bench):
    left = FakeCamera(10)
    cameras = bench.pair(left, FakeCamera(20))

    def exposures(mode):
        cameras.read(mode)
        return [each["exposure_s"] for each in cameras.details().values()]

    assert exposures(NORMAL) == [None, None]
    wait_for(lambda: exposures(CALIBRATING) == pytest.approx([0.002, 0.002]))
    assert (left.controls[cv2.CAP_PROP_EXPOSURE], cameras.faults()) == (20, [])
    cameras.close()
    assert left.closed.wait(30) and left.controls[cv2.CAP_PROP_AUTO_EXPOSURE] == AUTOMATIC


def test_a_camera_that_ignores_the_exposure_is_named_only_when_it_matters(bench):
    cameras = bench.pair(FakeCamera(10), FakeCamera(20, has_exposure=False))
    assert cameras.faults() == []
    (fault,) = wait_for(lambda: cameras.read(CALIBRATING) and cameras.faults())
    assert "right camera" in fault and "exposure" in fault


def test_raw_that_the_bus_refuses_falls_back_to_mjpeg(bench):
    assert read(bench.pair(FakeCamera(10), FakeCamera(20, silent_in=("YUYV",)))).left.format == "bgr"


def test_a_second_camera_that_never_delivers_is_blamed_on_bandwidth_and_both_are_released(bench):
    left, right = FakeCamera(10), FakeCamera(20, silent_in=("YUYV", "MJPG"))
    with pytest.raises(DeviceError, match=r"the right camera \(.*video2\).*USB bus lacks the bandwidth"):
        bench.pair(left, right, buses=(1, 1))
    assert left.closed.wait(30) and right.closed.wait(30)


@pytest.mark.parametrize("unplugged, words", [(False, "has stalled"), (True, "was unplugged")])
def test_a_camera_that_repeats_one_frame_and_timestamp_has_stalled(bench, monkeypatch, unplugged, words):
    cameras = bench.pair(FakeCamera(10), FakeCamera(20, free_running=False, repeating=True))
    monkeypatch.setattr(sensor, "STALL", SECOND // 5)
    if unplugged:
        (bench.root / "video2").unlink()
    delivered = []
    with pytest.raises(DeviceError, match=f"the right camera .* {words}"):
        wait_for(lambda: delivered.append(cameras.read(NORMAL)))
    assert sum(map(bool, delivered)) <= 1


def test_two_links_to_one_camera_are_refused(bench):
    path = bench.plug("video0", FakeCamera(10))
    (bench.root / "by-id").symlink_to(path)
    with pytest.raises(DeviceError, match=r"same device.*by-path"):
        bench.open(left=path, right=str(bench.root / "by-id"))


def test_a_size_that_the_camera_lacks_gets_its_nearest(bench):
    camera = FakeCamera(10, {"MJPG": (2560, 720, 30)})
    with pytest.raises(DeviceError, match=r"no 1280x480 mode.*width = 1280 and video.height = 720"):
        bench.open(side_by_side=bench.plug("video0", camera))
    assert camera.closed.is_set()


def test_a_camera_with_no_usable_format_is_refused(bench):
    with pytest.raises(DeviceError, match="not ribbon cameras"):
        bench.open(side_by_side=bench.plug("video0", FakeCamera(10, {"BA10": (1280, 480, 30)})))


def test_real_opencv_on_what_is_missing_or_no_camera(tmp_path, capfd):
    with pytest.raises(DeviceError, match="names no camera"):
        sensor.Cameras(Video())
    with pytest.raises(DeviceError, match=r"left camera \(/dev/video998\) is missing"):
        sensor.Cameras(Video(left=998, right="999"))
    (tmp_path / "file").touch()
    with pytest.raises(DeviceError, match="can't be opened for video"):
        sensor.Cameras(Video(side_by_side=str(tmp_path / "file")))
    assert capfd.readouterr().err == ""
