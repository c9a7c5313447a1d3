from typing import Annotated

from avheadd.config.section import Section, about


class Daemon(Section, frozen=True, kw_only=True):
    """The supervisor and its sockets."""

    endpoint: Annotated[
        str | None, about("`ipc://` or loopback `tcp://`. Not for the service. Tell clients by $AVHEADD_ENDPOINT.")
    ] = None
    state_dir: Annotated[str | None, about("The folder that keeps what the head has learnt.")] = None
    frozen_after: Annotated[float, about("A worker silent for this long is restarted.", "s", ge=0.5, le=600)] = 1.5


class Remote(Section, frozen=True, kw_only=True):
    """Access from other computers, with keys from `avheadd keys`."""

    endpoint: Annotated[str, about("Where they subscribe. Requests use the next port.", pattern=r"^tcp://.+:\d+$")] = (
        "tcp://*:7700"
    )
