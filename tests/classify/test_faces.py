import cv2
import numpy as np
import pytest
from matplotlib.cbook import get_sample_data

from avheadd.classify.faces import FIRST_ID, FaceFinder, yunet
from avheadd.classify.models import YUNET
from avheadd.classify.networks import Networks
from avheadd.classify.stage import ClassifyStage
from avheadd.config import Config
from avheadd.geometry.cameras import StereoRig
from avheadd.geometry.neck import Neck
from avheadd.messages.attention import Objects
from avheadd.messages.seeing import Frames, Image
from avheadd.messages.truth import Truth
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import parse_scene
from tests.classify.support import model_file

RIG = StereoRig.from_config(Config())
PORTRAIT = cv2.imread(str(get_sample_data("grace_hopper.jpg", asfileobj=False)))  # a US Navy photograph
FACE_CENTRE, FACE_PIXELS, FACE_METRES = np.array([265.0, 220.0]), 190, 0.16


def finder_with(detect):
    return FaceFinder(RIG, detect, Config().classify.face_detail)


def picture(eye, points):
    """A grey wall, with the portrait's face at each head-frame point."""
    canvas = np.full((RIG.size[1], RIG.size[0], 3), 110, np.uint8)
    for point in points:
        scale = RIG.focal * FACE_METRES / point[0] / FACE_PIXELS
        warp = np.column_stack([scale * np.eye(2), eye.project(point) - scale * FACE_CENTRE])
        smooth = cv2.GaussianBlur(PORTRAIT, (0, 0), 0.4 / scale)
        cv2.warpAffine(smooth, warp, RIG.size, canvas, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)
    return canvas


def frames(points, t=0, convert=lambda bgr: bgr, right_sees=None):
    left, right = picture(RIG.left, points), picture(RIG.right, points if right_sees is None else right_sees)
    return Frames(t=t, left=Image.of(t, convert(left)), right=Image.of(t, convert(right)))


def told_where(points):
    """Stands in for the network, for the points that the list holds when it is called."""

    def detect(small):
        shrink, sizes = small.shape[1] / RIG.size[0], [RIG.focal * FACE_METRES / point[0] for point in points]
        corners = [RIG.left.project(point) - (size - 1) / 2 for point, size in zip(points, sizes, strict=True)]
        return [(tuple(shrink * np.r_[corner, size, size]), 0.9) for corner, size in zip(corners, sizes, strict=True)]

    return detect


@pytest.mark.parametrize("code", [None, cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2YUV_YUYV])
@pytest.mark.parametrize("point", [(0.5, 0.05, 0.0), (1.5, -0.5, 0.3), (2.5, 0.8, -0.4)])
@pytest.mark.parametrize("real", [False, True])
def test_a_face_is_triangulated(real, point, code):
    finder = finder_with(yunet(model_file(YUNET)) if real else told_where([point]))
    (face,) = finder.find(frames([point], convert=lambda bgr: bgr if code is None else cv2.cvtColor(bgr, code))).faces
    assert face.position[0] == pytest.approx(point[0], rel=0.04)
    assert face.position[1:] == pytest.approx(point[1:], abs=0.05)


def test_faces_keep_their_ids_as_they_move_and_a_newcomer_gets_another():
    points = []
    finder = finder_with(told_where(points))

    def ids(t, *now):
        points[:] = now
        return [face.id - FIRST_ID for face in finder.find(frames(points, t * 10**8)).faces]

    assert ids(0, (1.5, 0.5, 0), (1.5, -0.2, 0)) == [0, 1]
    assert ids(1, (1.5, -0.25, 0), (1.5, 0.55, 0)) == [1, 0]
    assert ids(2) == []
    assert ids(3, (1.5, 0.6, 0), (1.5, -0.7, 0)) == [0, 2]


def test_a_face_that_only_one_camera_sees_is_left_out():
    point = (1.5, 0, 0)
    assert not finder_with(told_where([point])).find(frames([point], right_sees=[])).faces


def test_the_stage_looks_at_ten_fresh_frames_a_second():
    stage, blank = ClassifyStage(Config(), networks=Networks(faces=finder_with(told_where([])))), frames([])
    times = [10**9 + i * 10**9 // 30 for i in range(30)]
    assert sum(len(stage.handle(Frames(t=t, left=blank.left, right=blank.right), t)) for t in times) == 10
    assert not stage.handle(Frames(t=3 * 10**9, left=blank.left, right=blank.right), 4 * 10**9)


def test_with_real_yunet_the_head_turns_to_a_talkers_face():
    finder = finder_with(yunet(model_file(YUNET)))
    sim = Lockstep(parse_scene('[[sources]]\nazimuth_deg = 60\nelevation_deg = 14\nstart = 0.5\nsound = "speech"'))
    last = {}
    for message in sim.run(4):
        last[type(message)] = message
        if isinstance(message, Truth) and message.seq % 4 == 0 and message.sources:
            point = Neck().to_head(message.sources[0].position, message.pan_deg, message.tilt_deg)
            sim.send(finder.find(frames([point] if point[0] > 0.5 else [], message.t)))
    assert (last[Truth].pan_deg, last[Truth].tilt_deg) == pytest.approx((60, 14), abs=2)
    assert [thing.visual for thing in last[Objects].objects] == ["face"]
