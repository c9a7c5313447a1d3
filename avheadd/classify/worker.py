"""The classify process."""

from avheadd.bus.link import Link, run_stage
from avheadd.classify.notebook import Notebook
from avheadd.classify.stage import ClassifyStage


def main(link: Link) -> None:
    run_stage(link, ClassifyStage(link.config, Notebook(link.state_dir)))
