import pytest

from hub.errors import HubError
from hub.perception.images import decode_image
from tests.hub.perception.pictures import clip


def visit(house, frames):
    house.play(frames, 2)
    (presence,) = house.graph.history.presence.current("den")
    house.wait(200)
    return presence.id


def test_that_was_not_me_fixes_the_sighting_and_does_not_recur(house):
    house.enrol(Al="a1")
    sighting = visit(house, "a2")
    house.eyes.correct(sighting, None)
    assert house.seen(house.eyes.past_scene("den", house.start)) == ["someone"]
    visit(house, "a2")
    visit(house, "a1")
    assert [who == "Al" for who, *_ in house.intervals()] == [False, False, True]


def test_that_was_me_teaches_the_face_and_can_be_taken_back(house):
    eve = house.graph.people.ensure("Eve").id
    sighting = visit(house, "e1")
    house.eyes.correct(sighting, eve)
    visit(house, "e1")
    assert [who for who, *_ in house.intervals()] == ["Eve", "Eve"]
    house.eyes.correct(sighting, None)
    assert house.graph.faces.of(eve) == []


def test_a_correction_holds_while_the_person_is_still_in_view(house):
    house.enrol(Al="a1")
    bo = house.graph.people.ensure("Bo").id
    house.play("a2", 2)
    house.eyes.correct(house.eyes.view("den", house.now).figures[0].presence, bo)
    house.play("a2", 2)
    assert house.intervals() == [("Bo", 0, None)] and house.seen(house.eyes.view("den", house.now)) == ["Bo"]


def test_strangers_are_clustered_and_named_in_one_step(house):
    first, other, second = (visit(house, frames) for frames in ("a1", "b1", "a2"))
    assert [cluster.presences for cluster in house.eyes.strangers()] == [[second, first], [other]]
    assert decode_image(house.graph.history.pictures.thumbnail(first)).size
    assert house.graph.faces.all() == []  # it never enrols anybody by itself
    house.eyes.name_stranger(first, "Al")
    visit(house, "a2")
    assert [who for who, *_ in house.intervals()] == ["Al", "stranger", "Al", "Al"]
    with pytest.raises(HubError, match="no longer kept"):
        house.eyes.name_stranger(first, "Al")


def test_an_unknown_sighting_cannot_be_corrected(house):
    with pytest.raises(HubError, match="no sighting 7"):
        house.eyes.correct(7, None)


def test_nothing_is_kept_of_somebody_who_opted_out(house):
    house.enrol(Cy="c1")
    house.graph.people.set_opted_out(house.id("Cy"), True)
    house.play("c2", 4)
    house.eyes.on_device_change("den", house.now)
    (presence,) = house.graph.history.presence.current()
    assert presence.kind == "someone" and not presence.has_thumbnail
    assert house.graph.history.pictures.face(presence.id) is None and house.eyes.past_scene("den", house.now) is None
    assert (
        house.seen(house.eyes.view("den", house.now)) == house.seen(house.eyes.scene_of(clip("c2")[0])) == ["someone"]
    )


def test_opting_out_and_back_in_while_in_view_changes_only_what_follows(house):
    house.play("e1", 2)
    house.eyes.name_stranger(house.eyes.strangers()[0].id, "Eve")
    for opted_out in (True, False):
        house.graph.people.set_opted_out(house.id("Eve"), opted_out)
        house.play("e1", 1)
    assert house.intervals() == [("Eve", 0, 2), ("someone", 2, 3), ("Eve", 3, None)]


def test_somebody_forgotten_while_in_view_loses_their_name_at_once(house):
    house.enrol(Cy="c1")
    house.play("c2", 2)
    house.graph.forget("Cy")
    assert house.seen(house.eyes.view("den", house.now)) == ["someone"]
    house.eyes.settle("den", house.now)
    assert house.eyes.view("den", house.now) is None
    assert not house.graph.history.watches.covers("den", house.now), "or the room would count as empty"
    house.play("c2", 2)
    assert house.intervals() == [("stranger", 2, None)]
