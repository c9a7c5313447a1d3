"""What has been learnt, in a form to read or draw."""

from typing import Any

import msgspec
import numpy as np

from avheadd.fusion.learning.labels import Labels
from avheadd.fusion.learning.learner import Learner


class Node(msgspec.Struct):
    row: int
    col: int
    audio: str
    visual: str
    weight: float  # the looks that it stands for; older ones count for less


class Pair(msgspec.Struct):
    audio: str
    visual: str
    looks: float
    share: float  # the chance that this sound has this look


class Description(msgspec.Struct):
    policy: str
    frozen: bool
    audio_labels: list[str]
    visual_labels: list[str]
    rows: int
    cols: int
    nodes: list[Node]  # those in use
    pairs: list[Pair]  # by sound, the likeliest look first


def describe(learner: Learner[Any], audio: Labels, visual: Labels, policy: str, frozen: bool) -> Description:
    side, looks, shares = learner.map.side, learner.looks(), learner.shares()
    audio_weights, visual_weights = learner.map.halves()
    nodes: list[Node] = []
    pairs: dict[tuple[int, int], Pair] = {}
    for node in np.flatnonzero(looks).tolist():
        sound, look = key = int(audio_weights[node].argmax()), int(visual_weights[node].argmax())
        names = audio.names[sound], visual.names[look]
        nodes.append(Node(node // side, node % side, *names, float(looks[node])))
        pairs.setdefault(key, Pair(*names, 0.0, float(shares[key]))).looks += float(looks[node])
    ordered = sorted(pairs.values(), key=lambda pair: (pair.audio, -pair.share))
    return Description(policy, frozen, list(audio.names), list(visual.names), side, side, nodes, ordered)
