"""Loads whichever neural models have been fetched. One that can't be used is a fault, and the rest carry on."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from avheadd.classify.everyday import EverydaySounds, yamnet, yamnet_names
from avheadd.classify.models import YAMNET, YUNET, installed
from avheadd.config import Config
from avheadd.errors import AvheaddError

if TYPE_CHECKING:
    from avheadd.classify.faces import FaceFinder


@dataclass
class Networks:
    everyday: EverydaySounds | None = None
    faces: "FaceFinder | None" = None
    faults: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, config: Config, folder: Path) -> "Networks":
        networks = cls()
        for load in (networks._load_yamnet, networks._load_yunet):
            try:
                load(config, folder)
            except AvheaddError as error:
                networks.faults.append(str(error))
        return networks

    @property
    def names(self) -> list[str]:
        return [model.name for model, loaded in ((YAMNET, self.everyday), (YUNET, self.faces)) if loaded]

    def _load_yamnet(self, config: Config, folder: Path) -> None:
        if config.audio and config.classify.yamnet and (path := installed(YAMNET, folder)):
            self.everyday = EverydaySounds(yamnet(path), yamnet_names(path), config.classify.classes)

    def _load_yunet(self, config: Config, folder: Path) -> None:
        if config.video and config.classify.faces and (path := installed(YUNET, folder)):
            from avheadd.classify.faces import FaceFinder, yunet  # OpenCV takes tens of megabytes
            from avheadd.geometry.cameras import StereoRig

            self.faces = FaceFinder(StereoRig.from_config(config), yunet(path), config.classify.face_detail)
