"""Reads traces and reports as their viewers do."""

import json
from collections import defaultdict
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path


class Trace:
    """Checks a trace's structure. `tracks` maps (rank, track's name) to its spans, in order."""

    def __init__(self, path: str = "t.json") -> None:
        whole = json.loads(Path(path).read_text())
        self.about = whole["otherData"]
        events = whole["traceEvents"]
        labels = [event for event in events if event["ph"] == "M" and "name" in event["args"]]
        self.ranks = {
            label["pid"]: int(label["args"]["name"].split()[1])
            for label in labels
            if label["name"] == "process_name"
        }
        threads = {
            label["tid"]: (self.ranks[label["pid"]], label["args"]["name"])
            for label in labels
            if label["name"] == "thread_name"
        }
        self.counters = [event for event in events if event["ph"] == "C"]
        self.tracks: dict[tuple[int, str], list[dict]] = defaultdict(list)
        for event in events:
            if event["ph"] == "X":
                assert event["ts"] >= 0
                assert event["dur"] >= 0
                assert threads[event["tid"]][0] == self.ranks[event["pid"]]
                self.tracks[threads[event["tid"]]].append(event)
        for spans in self.tracks.values():
            assert all(end(one) <= other["ts"] + 1e-4 for one, other in pairwise(spans))

    def spans(self, track: str, name: str | None = None, rank: int | None = None) -> list[dict]:
        """Those on the tracks whose names start so."""
        return [
            span
            for (its_rank, its_track), spans in self.tracks.items()
            if its_track.startswith(track) and rank in (None, its_rank)
            for span in spans
            if name in (None, span["name"])
        ]

    def bytes(self, track: str, name: str | None = None) -> int:
        return sum(span["args"].get("bytes", 0) for span in self.spans(track, name))


def end(span: dict) -> float:
    return span["ts"] + span["dur"]


class Report(HTMLParser):
    """`texts` has the text of each element with an id, and of the heading."""

    def __init__(self, path: str = "r.html") -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.attributes: set[str] = set()
        self.texts: dict[str, str] = defaultdict(str)
        self.kind = ""
        self.inside = ("", "")
        self.source = Path(path).read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        named = {key: value or "" for key, value in attrs}
        self.tags.add(tag)
        self.attributes.update(named)
        self.kind = named.get("data-kind", self.kind)
        if "id" in named or tag == "h1":
            self.inside = (tag, named.get("id", tag))

    def handle_endtag(self, tag: str) -> None:
        if tag == self.inside[0]:
            self.inside = ("", "")

    def handle_data(self, data: str) -> None:
        self.texts[self.inside[1]] += data
