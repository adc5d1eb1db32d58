"""Edges between keys: each key, and the keys that it waits for."""

from collections.abc import Iterable, Mapping

Edges = Mapping[str, Iterable[str]]


def reachable(edges: Edges, starts: Iterable[str]) -> set[str]:
    found: set[str] = set()
    frontier = list(starts)
    while frontier:
        if (key := frontier.pop()) not in found:
            found.add(key)
            frontier += edges.get(key, ())
    return found


def add_edge(edges: dict[str, list[str]], key: str, need: str) -> None:
    """Make `key` wait for `need`, unless that would close a circle."""
    if need not in edges[key] and key not in reachable(edges, [need]):
        edges[key].append(need)
