"""Pairing the members of two lists, each at most once."""

from collections.abc import Iterable


def match_greedily(options: Iterable[tuple[float, int, int]]) -> dict[int, int]:
    """Each option is a cost and an index into each list. The cheapest are taken first."""
    partners: dict[int, int] = {}
    for _, one, other in sorted(options):
        if one not in partners and other not in partners.values():
            partners[one] = other
    return partners
