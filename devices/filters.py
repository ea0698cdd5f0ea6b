"""Topic filters: matching them, and keeping a set of them from overlapping."""

import re
from collections.abc import Mapping
from typing import Any

from paho.mqtt.matcher import MQTTMatcher


class FilterTable[T]:
    """Values by topic filter, looked up by topic."""

    def __init__(self, topic_filters: Mapping[str, T] | None = None) -> None:
        matcher: Any = MQTTMatcher  # untyped
        self._trie = matcher()
        self._values: dict[str, list[T]] = {}
        for topic_filter, value in (topic_filters or {}).items():
            self.add(topic_filter, value)

    def add(self, topic_filter: str, value: T) -> None:
        self._values.setdefault(topic_filter, []).append(value)
        self._trie[topic_filter] = self._values[topic_filter]

    def remove(self, topic_filter: str, value: T) -> None:
        self._values[topic_filter].remove(value)
        if not self._values[topic_filter]:
            del self._values[topic_filter], self._trie[topic_filter]

    def matching(self, topic: str) -> list[T]:
        return [value for values in self._trie.iter_match(topic) for value in values]


def _union(first: str, second: str) -> str | None:
    """The narrowest filter that covers both, if some topic matches both."""
    if first.startswith("$") != second.startswith("$"):
        return None
    levels: list[str] = []
    ours, theirs = first.split("/"), second.split("/")
    for one, other in zip(ours, theirs, strict=False):
        if "#" in (one, other):
            return "/".join([*levels, "#"])
        if one != other and "+" not in (one, other):
            return None
        levels.append(one if one == other else "+")
    rest = ours[len(levels) :] + theirs[len(levels) :]
    return "/".join(levels + rest) if rest in ([], ["#"]) else None


def _stem(topic_filter: str) -> str:
    """What comes before the first wildcard."""
    return re.split("[+#]", topic_filter, maxsplit=1)[0]


def _merge(waiting: list[tuple[str, int]]) -> dict[str, int]:
    merged: dict[str, int] = {}
    while waiting:
        new, qos = waiting.pop()
        for old in merged:
            if union := _union(old, new):
                waiting.append((union, max(qos, merged.pop(old))))
                break
        else:
            merged[new] = qos
    return merged


def without_overlap(subscriptions: Mapping[str, int]) -> dict[str, int]:
    """Filters that cover the same topics, each topic once. A broker may send a copy for every filter that matches."""
    exact = {topic: qos for topic, qos in subscriptions.items() if _stem(topic) == topic}
    # Two filters can overlap only if one's stem begins with the other's, which spares comparing every pair.
    families: dict[str, list[tuple[str, int]]] = {}
    root = None
    for stem, topic_filter in sorted((_stem(one), one) for one in subscriptions if one not in exact):
        if root is None or not stem.startswith(root):
            root = stem
        families.setdefault(root, []).append((topic_filter, subscriptions[topic_filter]))
    merged = {topic_filter: qos for family in families.values() for topic_filter, qos in _merge(family).items()}
    wildcards = FilterTable({topic_filter: topic_filter for topic_filter in merged})
    for topic, qos in exact.items():
        cover = next(iter(wildcards.matching(topic)), topic)
        merged[cover] = max(qos, merged.get(cover, 0))
    return merged
