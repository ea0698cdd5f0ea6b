from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from kg_store.graph import Graph
from kg_store.history.log import MAX_RECEIPTS
from tests.kg_store.household import DAY, NOON, switch


def run_for(graph, start, days, history_days=None):
    for hour in range(round(days * 24) + 1):
        graph.history.expire(start + hour * 3600, 2, 4, history_days)


def test_states_counts_and_durations(graph):
    history = graph.history
    history.add_baseline("TV", "on", NOON)
    for seconds, state in ((100, "off"), (200, "on"), (250, "off"), (400, "on")):
        switch(graph, state, NOON + seconds)
    assert [history.state_at("TV", NOON + seconds) for seconds in (-1, 50, 100, 999)] == [None, "on", "off", "on"]
    assert history.count("TV", state="on") == history.count(start=NOON + 250) == 2
    assert history.time_in_state("TV", "on", 0, NOON + 500) == 250
    assert history.time_in_state("TV", "off", NOON + 150, NOON + 300) == 100
    assert [change.at - NOON for change in history.changes("TV", end=NOON + 300, state="off", limit=1)] == [250]
    assert history.last_state("TV").since == NOON + 400


def test_only_the_latest_receipts_are_kept(graph):
    for number in range(MAX_RECEIPTS + 100):
        graph.history.add_receipt(str(number))
    assert (graph.history.has_receipt("99"), graph.history.has_receipt("100")) == (False, True)


_SECONDS = st.sampled_from([0, 1, 599, 600, 601, 5000, DAY, DAY + 1, 3 * DAY])


@settings(max_examples=30)
@given(st.lists(st.tuples(_SECONDS, _SECONDS), max_size=8), _SECONDS, _SECONDS)
def test_the_index_finds_exactly_the_overlapping_intervals(intervals, start, length):
    with Graph.rehearsal(Path("absent")) as graph:
        presence, expected = graph.history.presence, set()
        for began, lasted in intervals:
            number = presence.open("lounge", "corner", None, "someone", NOON + began).id
            presence.close(number, NOON + began + lasted)
            expected |= {number} if began <= start + length and began + lasted >= start else set()
        assert {each.id for each in presence.in_room("lounge", NOON + start, NOON + start + length)} == expected


def test_a_sighting_is_seen_at_once_and_is_stored_with_the_next_change(graph):
    jo, presence = graph.people.ensure("Jo Reed").id, graph.history.presence
    number = presence.open("lounge", "corner", jo, "person", NOON).id
    presence.extend(number, NOON + 3)
    with Graph.open(graph.data_dir) as after_a_crash:
        assert (presence.of_person(jo)[0].last_seen, after_a_crash.history.presence.get(number).last_seen) == (
            NOON + 3,
            NOON,
        )
        switch(graph, "on", NOON + 3)
        after_a_crash.history.end_intervals()
        assert after_a_crash.history.presence.get(number).end == NOON + 3


def test_the_matcher_does_not_overrule_a_correction(graph):
    jo, presence = graph.people.ensure("Jo Reed").id, graph.history.presence
    number = presence.open("lounge", "corner", jo, "person", NOON).id
    presence.relabel(number, None, "stranger", corrected=True)
    presence.relabel(number, jo, "person")
    assert presence.get(number).kind == "stranger"


def test_who_has_opted_out_is_only_someone(graph):
    jo, history = graph.people.ensure("Jo Reed").id, graph.history
    graph.people.set_opted_out(jo, True)
    assert history.presence.open("lounge", "corner", jo, "person", NOON).kind == "someone"
    unnamed = history.presence.open("lounge", "corner", None, "stranger", NOON).id
    history.pictures.set_face(unnamed, b"face", np.ones(2), "embedder")
    history.presence.relabel(unnamed, jo, "person")
    assert (history.presence.of_person(jo), history.pictures.face(unnamed)) == ([], None)
    assert switch(graph, "on", NOON, cause="user", user=jo).user is None
    graph.people.set_opted_out(jo, False)
    assert history.presence.open("lounge", "corner", jo, "person", NOON).who == jo


def test_watches_know_their_gaps(graph):
    watches = graph.history.watches
    for seconds in (0, 100, 1000, 1050):
        watches.mark("corner", NOON + seconds)
    watches.stop("corner", NOON + 1060)
    gaps = [(start - NOON, end - NOON) for start, end in watches.gaps("corner", NOON, NOON + 2000)]
    assert gaps == [(220, 1000), (1060, 2000)]
    assert (watches.covers("corner", NOON + 50), watches.covers("hall", NOON + 50)) == (True, False)


def test_order_is_kept_when_the_clock_restarts_in_1970_or_steps_back(graph):
    for state, when in (("on", NOON), ("off", 20.0), ("on", NOON + 60), ("off", NOON + 55)):
        latest = switch(graph, state, when)
        assert graph.history.changes("TV", end=NOON + 99, limit=1) == [latest]
    assert [change.timing for change in graph.history.changes()] == ["seen", "seen", "unknown", "seen"]


def test_a_sighting_from_1970_does_not_span_the_years_since(graph):
    presence = graph.history.presence
    staying, leaving = (presence.open("lounge", "corner", None, "someone", 20.0).id for _ in range(2))
    assert presence.in_room("lounge", NOON - DAY, NOON - DAY) == []
    presence.extend(staying, NOON)
    presence.close(leaving, NOON)
    assert presence.in_room("lounge", NOON - DAY, NOON - DAY) == []
    assert [each.id for each in presence.in_room("lounge", NOON, NOON)] == [staying]


def keep_something(graph, when):
    history = graph.history
    sighting = history.presence.open("lounge", "corner", None, "stranger", when).id
    history.presence.close(sighting, when + 5)
    history.pictures.set_face(sighting, b"face", np.ones(2), "embedder")
    frame = history.pictures.add_frame("lounge", "corner", when, b"frame")
    switch(graph, "on", when)
    return lambda: (bool(history.pictures.frame(frame)), len(history.pictures.stranger_faces()), history.count())


def test_pictures_expire_and_history_only_if_configured(graph):
    kept = keep_something(graph, NOON)
    for start, days, expected in ((0, 2, (True, 1, 1)), (2, 0.25, (False, 1, 1)), (2.25, 5, (False, 0, 1))):
        run_for(graph, NOON + start * DAY, days)
        assert kept() == expected
    run_for(graph, NOON + 7.25 * DAY, 0.1, history_days=7)
    assert kept() == (False, 0, 0)
    assert graph.history.presence.during() == []
    assert graph.history.state_at("TV", NOON + 7 * DAY) == "on"


def test_a_jumping_clock_expires_nothing_early(graph):
    kept = keep_something(graph, 20.0)
    for start in (20.0, NOON, NOON + 9000 * DAY, NOON + DAY):
        run_for(graph, start, 0.25, history_days=2)
    assert kept() == (True, 1, 1)
    run_for(graph, NOON + 2 * DAY, 4, history_days=2)
    assert kept() == (False, 0, 0)
