"""The classify process. It takes up models and taught sounds that appear in the state folder while it runs."""

from pathlib import Path

from avheadd.bus.link import Link, run_stage
from avheadd.classify.models import MODELS, models_folder
from avheadd.classify.networks import Networks
from avheadd.classify.notebook import Notebook, version_of
from avheadd.classify.stage import ClassifyStage
from avheadd.config import Config
from avheadd.units import SECOND

LOOK_PERIOD = SECOND


def open_stage(config: Config, state_dir: Path) -> ClassifyStage:
    return ClassifyStage(config, Notebook(state_dir), Networks.load(config, models_folder(config.classify, state_dir)))


class Watcher:
    """Holds the stage. Call `look` after each tick."""

    def __init__(self, link: Link) -> None:
        self._link, self._folder = link, models_folder(link.config.classify, link.state_dir)
        self._models, self._next_look = self._model_versions(), 0
        self.stage = open_stage(link.config, link.state_dir)

    def look(self, now: int) -> None:
        if now < self._next_look:
            return
        self._next_look = now + LOOK_PERIOD
        if self.stage.notebook.refresh():
            self.stage.study()
        if (models := self._model_versions()) != self._models:
            self._models, self.stage.networks = models, Networks.load(self._link.config, self._folder)
        inbox = self._link.inbox
        (inbox.listen if self.stage.networks.faces else inbox.ignore)("frames")

    def _model_versions(self) -> list[object]:
        return [version_of(self._folder / model.file) for model in MODELS]


def main(link: Link) -> None:
    watcher = Watcher(link)
    run_stage(link, watcher.stage, watcher.look)
