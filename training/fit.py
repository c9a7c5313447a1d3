"""Fits the network of csrc/trust.c, and writes it to avheadd/audio/network.txt. It needs PyTorch.

    python -m training.fit VOICES [--scenes N] [--steps N] [--seed N]

VOICES is a folder of dry, mono WAV files. The votes of a stretch of hops, summed, are read as the log-likelihood of
each delay. The network learns to make that right after an onset, and flat in noise.
"""

import argparse
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from avheadd.audio.tuning import BIN_CUES, HOP_CUES, NETWORK, USUAL, VERDICTS, design
from avheadd.cli.common import progress_bar
from bench.hearing_scenes import SOUND_SPEED
from training.lessons import MOST_HOPS, Lesson, lessons
from training.rooms import RATE
from training.scenes import scenes

UNITS, SCENES_A_BATCH, LEARNING_RATE = 10, 8, 0.01
DIFFUSE = HOP_CUES + 8  # that cue's column
SPAN = np.linspace(-1.1, 1.1, 111)  # the delays tried, as shares of a head's longest
STEP_S, STEPS = 5e-6, 260  # a finer grid, which serves every head
WORTH = {"noise": 2.0, "onset": 1.0, "middle": 0.3, "whole": 1.0}
SPEECH_WORTH = 0.15
TOLERANCES = {1.0: 0.5, 4.0: 0.5, 15.0: 0.002}  # degrees, and the credit for being that near


class Batch:
    def __init__(self, group: Sequence[Lesson]) -> None:
        def joined(name: str, dtype: torch.dtype = torch.half) -> Tensor:
            return torch.tensor(np.concatenate([getattr(lesson, name) for lesson in group]), dtype=dtype)

        self.cues, self.gates = joined("cues").T.contiguous(), joined("gates", torch.float)
        self.phasors = joined("phasors").permute(1, 2, 0).contiguous()
        owners = torch.repeat_interleave(torch.tensor([len(lesson.bins) for lesson in group]))
        self.bin_slots = (owners * len(STEERING[0]) + joined("bins", torch.int)).int()
        self.hop_slots = (owners * MOST_HOPS + joined("hops", torch.int)).int()
        itds = np.array([SPAN * lesson.scene.spacing / SOUND_SPEED for lesson in group])
        self.places = torch.tensor(itds / STEP_S + STEPS, dtype=torch.float)
        self.degrees = torch.tensor(
            np.array([each.degrees(row) for each, row in zip(group, itds, strict=True)])
        ).float()
        self.truth = torch.tensor([each.degrees(each.turn.itd) if each.turn else 0.0 for each in group]).float()
        self.noise = torch.tensor([not lesson.turn for lesson in group])
        self.speech = torch.tensor([float(bool(lesson.turn and lesson.turn.speech)) for lesson in group])
        self.worth = torch.tensor([WORTH[lesson.kind] for lesson in group])


def steering() -> Tensor:
    settings = design(RATE, 1e-3, USUAL).settings
    hz = settings["bin_hz"] * torch.arange(1, settings["bins"] + 1)
    phases = 2 * np.pi * torch.outer(hz, torch.arange(-STEPS, STEPS + 1) * STEP_S)
    return torch.stack([phases.cos(), phases.sin()])


STEERING = steering()


def listen(network: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """As `vote` in csrc/trust.c. The evidence for each delay, and each hop's weight and log-odds of speech."""
    cues, (own, noise, echo), count = batch.cues.float(), batch.phasors.float(), len(batch.truth)
    hidden = (network[:-VERDICTS, :-1].T @ cues).relu()
    root, less_diffuse, less_noise, less_echo, speech = network[-VERDICTS:, :-1] @ hidden + network[-VERDICTS:, -1:]
    weights = batch.gates * root.relu().square().clamp(max=USUAL.most_weight)
    votes = weights * (own - less_noise * noise - less_echo * echo)
    votes = votes[0] - weights * less_diffuse * cues[DIFFUSE], votes[1]
    fine = sum(
        torch.zeros(count * len(table)).index_add(0, batch.bin_slots, part).view(count, -1) @ table
        for part, table in zip(votes, STEERING, strict=True)
    )
    below = batch.places.long()
    evidence = fine.gather(1, below).lerp(fine.gather(1, below + 1), batch.places - below)
    total, voiced = (
        torch.zeros(count * MOST_HOPS).index_add(0, batch.hop_slots, part).view(count, -1)
        for part in (weights.detach(), weights.detach() * speech)
    )
    return evidence, total, voiced / (total + 1)


def loss(network: Tensor, batch: Batch) -> Tensor:
    evidence, weights, voice = listen(network, batch)
    evenly_in_angle = torch.gradient(batch.degrees, dim=1)[0].clamp(0.02, 4).log()
    errors = batch.degrees - batch.truth[:, None]
    credit = sum(share * torch.exp(-0.5 * (errors / width) ** 2) for width, share in TOLERANCES.items()) + 1e-5
    astray = -((evidence + evenly_in_angle).log_softmax(1) + credit.log()).logsumexp(1)
    uneven = evidence.logsumexp(1) - evidence.mean(1) - np.log(len(SPAN))
    misnamed = torch.nn.functional.softplus(voice * (1 - 2 * batch.speech[:, None])) * weights / (weights + 3)
    misnamed = SPEECH_WORTH * (4 - 3 * batch.speech) * misnamed.mean(1) * 2  # other sounds are the rarer
    return (batch.worth * torch.where(batch.noise, uneven, astray + misnamed)).mean()


def fit(batches: Sequence[Batch], steps: int, rng: np.random.Generator, units: int = UNITS) -> Tensor:
    """It learns on standardised cues, and that scaling is folded into the result."""
    sample = torch.cat([batch.cues[:, ::20] for batch in batches[:50]], dim=1).float()
    scaling = torch.eye(HOP_CUES + BIN_CUES + VERDICTS)
    for cue, (spread, mean) in list(enumerate(zip(*torch.std_mean(sample, dim=1), strict=True)))[1:]:
        scaling[cue, cue], scaling[cue, 0] = 1 / spread, -mean / spread
    learnt = torch.tensor(rng.normal(0, [0.15] * len(sample) + [0.02] * VERDICTS, (units + 1, len(scaling)))).float()
    learnt[-1, : len(sample)], learnt[-1, -VERDICTS] = 0, 0.3  # every bin starts with some weight
    optimiser = torch.optim.AdamW([learnt.requires_grad_()], LEARNING_RATE, (0.9, 0.99))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1, cycle_momentum=False)
    with progress_bar() as progress:
        for index in progress.track(rng.integers(len(batches), size=steps), description="Fitting"):
            optimiser.zero_grad()
            loss((learnt @ scaling).T, batches[index]).backward()
            torch.nn.utils.clip_grad_norm_(learnt, 1)
            optimiser.step()
            schedule.step()
    return (learnt.detach() @ scaling).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("voices", type=Path)
    parser.add_argument("--scenes", type=int, default=8000)
    parser.add_argument("--steps", type=int, default=30_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_flush_denormal(True)
    rng, count = np.random.default_rng(args.seed), args.scenes // SCENES_A_BATCH
    rooms = [scenes(sorted(args.voices.glob("*.wav")), rng) for _ in range(SCENES_A_BATCH)]
    with progress_bar() as progress:
        groups = progress.track(islice(zip(*rooms, strict=True), count), count, description="Rendering")
        batches = [Batch([lesson for scene in group for lesson in lessons(scene, rng)]) for group in groups]
    header = "The Network of csrc/trust.h. Written by training/fit.py."
    np.savetxt(NETWORK, fit(batches, args.steps, rng), "%.5g", header=header)


if __name__ == "__main__":
    main()
