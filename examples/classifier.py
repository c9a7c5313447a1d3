"""A classifier outside the daemon: calls each sound high or low. Put your own model in `classify`.

python examples/classifier.py [ENDPOINT [KEY_FILE]]
"""

import sys
from collections import deque

import numpy as np

import avheadd

WINDOW_NS = 120_000_000
HIGH_HZ = 1000


def classify(samples: np.ndarray, rate: int) -> dict[str, float]:
    power = np.abs(np.fft.rfft(samples - samples.mean())) ** 2
    high = power[np.fft.rfftfreq(len(samples), 1 / rate) > HIGH_HZ].sum() / (power.sum() + 1e-20)
    return {"high": high, "low": 1 - high}


def main(endpoint: str | None = None, key: str | None = None) -> None:
    blocks: deque = deque()
    with avheadd.Client(endpoint, key=key) as head, head.lease("pcm"):
        for pcm in head.messages("pcm"):
            sources = head.latest("sound").sources
            if not sources:
                blocks.clear()
                continue
            blocks.append(pcm)
            if pcm.t - blocks[0].t >= WINDOW_NS:
                left = np.frombuffer(b"".join(block.samples for block in blocks), np.float32)[::2]
                began = pcm.t - len(left) * 10**9 // pcm.rate  # the daemon's own times, so no clock is shared
                scores = classify(left, pcm.rate)
                head.send_scores("audio", scores, began, pcm.t, source=sources[0].id, classifier="pitch")
                blocks.clear()


if __name__ == "__main__":
    main(*sys.argv[1:])
