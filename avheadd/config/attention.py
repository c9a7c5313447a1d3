from typing import Annotated, Literal

from avheadd.config.section import Section, about


class Attention(Section, frozen=True, kw_only=True):
    """When a look is worth it."""

    policy: Annotated[
        Literal["curious", "paper", "always"],
        about("The turn rule. `curious` looks when there is something to learn, `paper` is the published rule."),
    ] = "curious"
    always_look: Annotated[
        tuple[str, ...], about("Classes of sound that get a look however well they are known.", max_length=600)
    ] = ("speech",)
    k_head: Annotated[
        float, about("For `paper`: the share of confirmed inferences at which a pair is trusted.", ge=0, le=1)
    ] = 0.75
    dynamic_weighting: Annotated[bool, about("Also look at rare kinds of object, however well they are known.")] = False
    search: Annotated[bool, about("Look up and down when a turn to a sound finds nothing at eye level.")] = True
    share: Annotated[
        float, about("How long the head stays on one sound while another also deserves a look.", "s", ge=0.5, le=600)
    ] = 3.0
    rest_after: Annotated[
        float,
        about(
            "With nothing to hear or to look at for this long, the head returns to its rest pose.", "s", ge=1, le=1e9
        ),
    ] = 60.0
    forget_after: Annotated[
        float, about("An object that is neither heard nor seen for this long leaves the map.", "s", ge=1, le=86_400)
    ] = 600.0
    seed: Annotated[int, about("Seeds the M-SOM's first weights.", ge=0, le=2**32 - 1)] = 0
