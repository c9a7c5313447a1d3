import cv2
import numpy as np
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from avheadd.calibration import CalibrationError
from avheadd.calibration.stereo.importing import import_stereo
from avheadd.calibration.stereo.pair import CameraPair
from avheadd.config.reading import load_config
from avheadd.geometry.cameras import camera_matrix
from tests.stereo.support import FISHEYE, PINHOLE, ROTATION, SIZE, TRANSLATION, calibrate, figures, uvd_error
from tests.support import DATA, needs_data

BASELINE = PINHOLE.baseline
BACKWARDS = CameraPair(PINHOLE.second, PINHOLE.first, ROTATION.T, -ROTATION.T @ TRANSLATION)
NAMES = "M1", "D1", "M2", "D2", "R", "T"


def opencv_values(pair):
    lenses = [part for lens in (pair.first, pair.second) for part in (camera_matrix(lens), np.array([lens.distortion]))]
    return [*lenses, pair.rotation, 1000 * pair.translation[:, None]]


def write_opencv(path, entries):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, value in entries:
        storage.write(name, value)
    storage.release()
    return path


def opencv(folder, pair=PINHOLE, name="stereo.yml", names=NAMES):
    return [write_opencv(folder / name, zip(names, opencv_values(pair), strict=True))]


def dump(path, document):
    path.write_text(yaml.safe_dump(document, default_flow_style=None))
    return path


def ros(folder, pair=PINHOLE, **changes):
    values = opencv_values(pair)
    rectified = cv2.stereoRectify(*values[:4], SIZE, pair.rotation, pair.translation[:, None])
    paths = []
    for eye, name in enumerate(("left", "right")):
        parts = {
            "camera_matrix": values[2 * eye],
            "distortion_coefficients": values[2 * eye + 1],
            "rectification_matrix": rectified[eye],
            "projection_matrix": rectified[2 + eye],
        }
        document = {key: {"rows": len(m), "cols": m.shape[1], "data": m.ravel().tolist()} for key, m in parts.items()}
        model = "equidistant" if pair is FISHEYE else "plumb_bob"
        document |= {"image_width": SIZE[0], "image_height": SIZE[1], "distortion_model": model}
        paths.append(dump(folder / f"{name}.yaml", document | (changes if eye else {})))
    return paths


def kalibr(folder, pair=PINHOLE, form="rows", **changes):
    step, imu = np.eye(4), np.eye(4)
    step[:3] = np.column_stack([pair.rotation, pair.translation])
    imu[:3] = np.column_stack([cv2.Rodrigues(np.array([1.0, -0.5, 2.0]))[0], (0.1, 0.2, -0.3)])
    poses = {
        "rows": ({}, {"T_cn_cnm1": step.tolist()}),
        "flat": ({}, {"T_cn_cnm1": step.ravel().tolist()}),
        "cam_imu": [{"T_cam_imu": pose.tolist()} for pose in (imu, step @ imu)],
        "imu_cam": [{"T_imu_cam": np.linalg.inv(pose).tolist()} for pose in (imu, step @ imu)],
    }[form]
    chain = {
        f"cam{number}": {
            "camera_model": "pinhole",
            "intrinsics": [*lens.focal, *lens.centre],
            "distortion_model": "equidistant" if pair is FISHEYE else "radtan",
            "distortion_coeffs": list(lens.distortion[:4]),
            "resolution": list(SIZE),
            **poses[number],
            **changes,
        }
        for number, lens in enumerate((pair.first, pair.second))
    }
    return [dump(folder / "camchain.yaml", chain)]


def edited(paths, old, new):
    for path in paths:
        path.write_text(path.read_text().replace(old, new))
    return paths


def error_of(paths, pair=PINHOLE, **options):
    return uvd_error(import_stereo(paths, SIZE, **options).stereo, pair)


@pytest.mark.parametrize("name", ["stereo.yml", "stereo.xml", "stereo.json"])
@pytest.mark.parametrize(
    "names",
    [NAMES, ("K1", "D1", "K2", "D2", "R", "T"), ("cameraMatrixL", "distL", "cameraMatrixR", "distR", "R", "T")],
)
def test_opencv(tmp_path, name, names):
    assert error_of(opencv(tmp_path, name=name, names=names), baseline=BASELINE) < 1e-4


def test_a_damaged_numpy_file_is_refused(tmp_path):
    path = tmp_path / "STEREO.NPZ"
    with path.open("wb") as file:
        np.savez_compressed(file, T=np.ones(3))
    whole = path.read_bytes()
    with pytest.raises(CalibrationError, match="other file too"):
        import_stereo([path], SIZE)
    for place, byte in enumerate(whole):
        path.write_bytes(whole[:place] + bytes([byte ^ 0x55]) + whole[place + 1 :])
        with pytest.raises(CalibrationError):
            import_stereo([path], SIZE)


def test_opencv_in_two_files_or_in_numpys(tmp_path):
    entries = list(zip(NAMES, opencv_values(PINHOLE), strict=True))
    both = [write_opencv(tmp_path / "ex.yml", entries[4:]), write_opencv(tmp_path / "in.yml", entries[:4])]
    np.savez_compressed(tmp_path / "stereo.npz", map=np.zeros(SIZE), **dict(entries))
    assert error_of(both, baseline=BASELINE) < 1e-4
    assert error_of([tmp_path / "stereo.npz"], baseline=BASELINE) < 1e-4
    for path, other in zip(both, ("intrinsics", "extrinsics"), strict=True):
        with pytest.raises(CalibrationError, match=f"other file too, often {other}"):
            error_of([path], baseline=BASELINE)


def test_what_opencv_leaves_unsaid_is_asked_for(tmp_path):
    paths = opencv(tmp_path, FISHEYE)
    with pytest.raises(CalibrationError, match="--lens fisheye"):
        import_stereo(paths, SIZE, BASELINE)
    with pytest.raises(CalibrationError, match=r"70.04, in units.*--baseline"):
        import_stereo(paths, SIZE, model="fisheye")
    with pytest.raises(CalibrationError, match=r"suggest about 637x483, not 800x600.*--size"):
        import_stereo(paths, (800, 600), BASELINE, model="fisheye")
    assert uvd_error(import_stereo(paths, (800, 600), BASELINE, SIZE, "fisheye").stereo, FISHEYE) < 1e-4


@pytest.mark.parametrize("pair", [PINHOLE, FISHEYE])
@pytest.mark.parametrize("order", [1, -1])
def test_ros_in_either_order(tmp_path, pair, order):
    imported = import_stereo(ros(tmp_path, pair)[::order], (1280, 720))
    assert uvd_error(imported.stereo, pair) < 1e-4
    assert (imported.stereo.size, imported.notes) == (SIZE, [])


@pytest.mark.parametrize("pair", [PINHOLE, FISHEYE])
@pytest.mark.parametrize("form", ["rows", "flat", "cam_imu", "imu_cam"])
def test_kalibr(tmp_path, pair, form):
    assert error_of(kalibr(tmp_path, pair, form), pair) < 1e-4


@pytest.mark.parametrize("write", [opencv, ros, kalibr])
def test_swapped_eyes_are_exchanged(tmp_path, write):
    imported = import_stereo(write(tmp_path, BACKWARDS), SIZE, BASELINE)
    assert uvd_error(imported.stereo, PINHOLE) < 1e-4
    assert "exchanged" in imported.notes[-1]


@pytest.mark.parametrize("start", ["%YAML:1.0\n", "%YAML:1.0 # for OpenCV\n\n---\n", "\ufeff# ours\n%YAML 1.2\n---\n"])
def test_headers_and_line_ends_change_nothing(tmp_path, start):
    (path,) = kalibr(tmp_path)
    path.write_text(start + path.read_text(), newline="\r\n")
    assert error_of([path]) < 1e-4


IN_MILLIMETRES = CameraPair(PINHOLE.first, PINHOLE.second, ROTATION, 1000 * TRANSLATION)
STACKED = CameraPair(PINHOLE.first, PINHOLE.second, ROTATION, TRANSLATION[[1, 0, 2]])
UNRECTIFIED = {"data": [500, 0, 320, 0, 0, 500, 240, 0, 0, 0, 1, 0]}


@pytest.mark.parametrize(
    "files, words",
    [
        (lambda folder: ros(folder)[:1], "single camera"),
        (lambda folder: ros(folder)[1:], "single camera"),
        (lambda folder: ros(folder, projection_matrix=UNRECTIFIED), "no baseline between them"),
        (lambda folder: ros(folder, image_width=800), "resolution differs"),
        (lambda folder: ros(folder, distortion_model="omni"), "distortion_model is 'omni'"),
        (lambda folder: ros(folder, camera_matrix={"data": [1, 2]}), "should have 9 numbers, not 2"),
        (lambda folder: ros(folder, camera_matrix=camera_matrix(PINHOLE.first).T.tolist()), "fx 0 cx"),
        (lambda folder: ros(folder, rectification_matrix=[0] * 9), "no rotation"),
        (lambda folder: ros(folder, IN_MILLIMETRES), "units can't be metres"),
        (lambda folder: ros(folder) + kalibr(folder), "camchain.yaml is no ROS"),
        (lambda folder: edited(kalibr(folder), "cam1", "imu"), "single camera"),
        (lambda folder: edited(kalibr(folder), "cam1", "cam0"), "cam0 is given twice"),
        (lambda folder: edited(kalibr(folder), "T_cn_cnm1", "T"), "T_cn_cnm1 is missing"),
        (lambda folder: edited(kalibr(folder), "520", ".nan"), "ordinary numbers"),
        (lambda folder: kalibr(folder, camera_model="omni"), "camera_model is 'omni'"),
        (lambda folder: kalibr(folder, resolution=[1920, 1080]), "centres suggest about"),
        (lambda folder: kalibr(folder, STACKED), "one above or behind"),
        (lambda folder: kalibr(folder) * 2, "one calibration only"),
        (lambda folder: [write_opencv(folder / "one.yml", [("camera_matrix", np.eye(3))])], "single camera"),
        (lambda folder: [dump(folder / "other.yml", {"name": "x"})], "no camera calibration"),
        (lambda folder: [dump(folder / "large.yml", "x" * 2**20)], "over 1024 KiB"),
        (lambda folder: [folder / "absent.yml"], "No such file"),
        (lambda folder: [folder], "Is a directory"),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, files, words):
    with pytest.raises(CalibrationError, match=words):
        import_stereo(files(tmp_path), SIZE)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    st.sampled_from([opencv, ros, kalibr]), st.floats(0, 1), st.integers(0, 40), st.text("[]{}:-&*!,.0e\n ", max_size=4)
)
def test_a_damaged_file_is_read_or_refused(tmp_path, write, place, lost, inserted):
    paths = write(tmp_path)
    text = paths[-1].read_text()
    cut = int(place * len(text))
    paths[-1].write_text(text[:cut] + inserted + text[cut + lost :])
    try:
        stereo = import_stereo(paths, SIZE, BASELINE).stereo
    except CalibrationError as error:
        assert str(error).endswith(".")
    else:
        assert np.linalg.norm(stereo.translation) == pytest.approx(BASELINE)


def test_the_command_writes_the_config_unless_its_frames_have_another_shape(tmp_path):
    config, cameras = tmp_path / "head.toml", "[video]\nleft = 0\nright = 2\n"
    config.write_text(cameras + "width = 1280\nheight = 720\n")
    refusal = calibrate(config, "--import", *kalibr(tmp_path))
    assert refusal.returncode == 1 and "calibrated at 640x480" in refusal.stderr
    assert load_config(config).calibration.stereo is None
    config.write_text(cameras + "width = 320\nheight = 240\n")
    result = figures(config, "--import", *kalibr(tmp_path))
    assert result["baseline_m"] == pytest.approx(BASELINE) and "scaled" in result["notes"][0]
    assert uvd_error(load_config(config).calibration.stereo, PINHOLE) < 1e-4


@needs_data
def test_other_peoples_files():
    folder = DATA / "camera_files"
    stereo = import_stereo(sorted(folder.glob("ros_1hada/camera_*.yaml")), SIZE).stereo
    assert (np.linalg.norm(stereo.translation), stereo.size) == (pytest.approx(0.1108, abs=1e-4), (800, 600))
    stereo = import_stereo(sorted(folder.glob("opencv_hexapod/*.yml")), SIZE, 0.0714).stereo
    assert (stereo.translation[0], stereo.right.centre[1]) == pytest.approx((-0.0714, 257.93), rel=1e-4)
    with pytest.raises(CalibrationError, match="single camera"):
        import_stereo([folder / "ros_1hada" / "ost.yaml"], SIZE)
