"""The fusion worker."""

import time
from contextlib import closing

from avheadd.bus.link import Link, run_stage
from avheadd.fusion.keeper import Keeper
from avheadd.fusion.stage import FusionStage
from avheadd.fusion.tracing import TracedStage
from avheadd.messages.attention import Trace
from avheadd.units import SECOND

MODE_WAIT = SECOND


def main(link: Link) -> None:
    stage = FusionStage(link.config, mode_due=time.monotonic_ns() + MODE_WAIT)
    with closing(Keeper(stage.mfi, link.state_dir)) as keeper:
        stage.companions.append(keeper)
        run_stage(link, TracedStage(stage, lambda: link.outbox.wanted(Trace)), keeper.save_if_due)
