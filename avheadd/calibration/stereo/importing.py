"""A stereo calibration from other tools' files. What a file leaves unsaid is asked for, or checked."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avheadd.calibration import CalibrationError
from avheadd.calibration.stereo.documents import read_table
from avheadd.calibration.stereo.formats import Reading, interpret
from avheadd.calibration.stereo.pair import BASELINES, CameraPair, Size
from avheadd.config.stereo import LensModel, Stereo

_OFF_CENTRE_IF_GUESSED = 0.07  # of the picture; the next larger usual size puts the centre 0.09 or more away
_OFF_CENTRE_IF_STATED = 0.25


class Imported(NamedTuple):
    tool: str
    stereo: Stereo
    notes: list[str]


def import_stereo(
    paths: Sequence[Path],
    usual_size: Size,
    baseline: float | None = None,
    size: Size | None = None,
    model: LensModel | None = None,
) -> Imported:
    """`usual_size` serves for a file that states none, if the lenses' centres bear it out."""
    reading = interpret([read_table(path) for path in paths], model)
    pair, notes = _in_metres(reading, baseline), []
    if reading.size and size and size != reading.size:
        raise CalibrationError(f"The file states its resolution, {_spelt(reading.size)}. Leave out --size.")
    stated = reading.size or size
    _check_centres(pair, stated or usual_size, bool(stated))
    if not stated:
        notes.append(f"The file states no resolution. It fits {_spelt(usual_size)}; if that is wrong, add --size.")
    if baseline and reading.in_metres:
        notes.append(f"--baseline has replaced the file's own, {1000 * reading.pair.baseline:.1f} mm.")
    if pair.swapped:
        notes.append("The file's first camera is the one on the right, so the two lenses were exchanged.")
    return Imported(reading.tool, pair.stereo(stated or usual_size), notes)


def _spelt(size: Size) -> str:
    return f"{size[0]}x{size[1]}"


def _in_metres(reading: Reading, baseline: float | None) -> CameraPair:
    pair, ask = reading.pair, "Measure between the lenses' centres, and add that as, say, --baseline 60mm."
    if not pair.baseline:
        raise CalibrationError("The file's baseline is zero, as for a single camera. Calibrate with --chessboard.")
    if baseline:
        return pair.with_baseline(baseline)
    if not reading.in_metres:
        raise CalibrationError(f"The baseline is {pair.baseline:.4g}, in units that OpenCV's files don't state. {ask}")
    if not BASELINES[0] <= pair.baseline <= BASELINES[1]:
        raise CalibrationError(f"The baseline is {pair.baseline:.4g}, so its units can't be metres. {ask}")
    return pair


def _check_centres(pair: CameraPair, size: Size, stated: bool) -> None:
    centre = np.mean([pair.first.centre, pair.second.centre], axis=0)
    if np.abs(centre / size - 0.5).max() <= (_OFF_CENTRE_IF_STATED if stated else _OFF_CENTRE_IF_GUESSED):
        return
    about = f"the lenses' centres suggest about {2 * centre[0]:.0f}x{2 * centre[1]:.0f}"
    if stated:
        raise CalibrationError(
            f"The resolution is given as {_spelt(size)}, but {about}. Give one eye's width, then height."
        )
    raise CalibrationError(
        f"The file states no resolution, and {about}, not {_spelt(size)}. Add the one that was calibrated, as in "
        "--size 1280x720."
    )
