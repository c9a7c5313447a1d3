"""Two lenses and the step between them, as measured or read, on their way to the config."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from avheadd.calibration import CalibrationError
from avheadd.config.stereo import Lens, LensModel, Stereo
from avheadd.geometry.axes import Array

Size = tuple[int, int]  # width and height

BASELINES = 0.01, 1.0  # the least and the most that a head can have, in metres


def lens_of(matrix: Array, distortion: ArrayLike, model: LensModel) -> Lens:
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    return Lens(focal=(fx, fy), centre=(cx, cy), distortion=tuple(np.ravel(distortion).tolist()), model=model)


@dataclass(frozen=True)
class CameraPair:
    """`rotation` and `translation` take a point from the first camera's optical axes to the second's."""

    first: Lens
    second: Lens
    rotation: Array
    translation: Array

    @property
    def baseline(self) -> float:
        return float(np.linalg.norm(self.translation))

    @property
    def swapped(self) -> bool:
        """Whether the first camera is the one on the right."""
        return bool(self.translation[0] > 0)

    def with_baseline(self, baseline: float) -> "CameraPair":
        return replace(self, translation=self.translation * baseline / self.baseline)

    def stereo(self, size: Size) -> Stereo:
        """With the camera that is really on the left as `left`."""
        if np.abs(self.translation).argmax() != 0:
            raise CalibrationError(
                "The cameras are one above or behind the other, as their pictures show it. Mount them side by side "
                "and upright, and calibrate again."
            )
        left, right, rotation, translation = self.first, self.second, self.rotation, self.translation
        if self.swapped:
            left, right, rotation, translation = right, left, rotation.T, -rotation.T @ translation
        x, y, z = cv2.Rodrigues(rotation)[0].ravel().tolist()
        try:
            return Stereo(
                size=size, rotation=(x, y, z), translation=tuple(translation.tolist()), left=left, right=right
            )
        except ValueError:
            raise CalibrationError("The cameras don't face the same way. Mount them upright and parallel.") from None
