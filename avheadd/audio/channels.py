"""Names what is wrong with a pair of channels, from the kernel's tally of faulty hops."""

from collections.abc import Mapping

_DEAD = "The {} microphone is dead. Check its wiring and mixer level, and that `channels` names two real microphones."

# The share of hops that makes each a fault, and its words.
FAULTS = {
    "silent": (0.99, "Both channels are silent: all zeros. Unmute them in alsamixer, or replug the sound card."),
    "left_dead": (0.4, _DEAD.format("left")),
    "right_dead": (0.4, _DEAD.format("right")),
    "identical": (
        0.4,
        "The two channels are identical, so they hold no direction. Use a true stereo input, or set `channels` to two "
        "raw microphones: on a ReSpeaker XVF3800 the first two are processed outputs.",
    ),
    "clipped": (0.02, "The sound is clipping. Lower the capture gain in alsamixer."),
}


def channel_faults(tally: Mapping[str, int]) -> list[str]:
    return [words for name, (share, words) in FAULTS.items() if tally[name] > share * tally["hops"]]
