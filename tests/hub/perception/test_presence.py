"""The presence rules, on real frames through the real models."""

import cv2
import pytest

from devices.events import Frame
from hub.errors import HubError
from hub.perception.faces import FaceReader
from hub.perception.images import decode_image
from tests.hub.perception.pictures import clip, edited, noisy, side_by_side, turned_away


def test_an_interval_runs_until_the_room_is_shown_empty(house):
    house.enrol(Al="a1", Bo="b1")
    house.play("a2", 5)  # his shirt has a skull printed on it
    house.play("empty", 2)
    assert house.intervals() == [("Al", 0, 5)]


@pytest.mark.parametrize(("enrolled", "visitor"), [("b2", "e1"), ("a1", "b1"), ("b1", "a2")])
def test_a_lookalike_is_a_stranger(house, enrolled, visitor):
    house.enrol(Member=enrolled)
    house.play(visitor)
    assert house.intervals() == [("stranger", 0, None)]


def test_two_people_with_tilted_heads_are_named_left_to_right(house):
    house.enrol(Fay="f1", Gus="g1")
    house.play("fg")
    scene = house.eyes.view("den", house.now, thorough=True)
    assert house.seen(scene) == house.present() == ["Fay", "Gus"]
    fay, gus = scene.figures
    assert fay.body[2] < gus.face[0] and gus.body[0] > fay.face[2]
    assert scene.crop(gus).shape[0] > 2 * (gus.face[3] - gus.face[1])


def test_a_person_with_no_face_is_someone(house):
    house.play("empty", 3)
    house.play("back", 4)
    house.play("empty", 3)
    assert house.intervals() == [("someone", 3, 7)]


def test_a_person_who_turns_away_stays_present(house):
    house.enrol(Cy="c1")
    house.play("c2")
    house.play(turned_away("c2"), 4)
    scene = house.eyes.view("den", house.now, thorough=True)
    assert house.seen(scene) == ["Cy"] and scene.figures[0].face is None
    house.play("c2", 1)
    assert house.intervals() == [("Cy", 0, None)]


def test_a_name_reaches_back_to_when_the_person_came_in(house):
    house.enrol(Cy="c1")
    house.play(turned_away("c2"), 2)
    assert house.present() == ["someone"]
    house.play("c2", 2)
    assert house.intervals() == [("Cy", 0, None)]


def test_a_person_who_sits_still_stays_present_at_little_cost(house, monkeypatch, person_checks):
    house.enrol(Cy="c1")
    reads, read = [], FaceReader.read
    monkeypatch.setattr(FaceReader, "read", lambda *args, **more: reads.append(1) or read(*args, **more))
    house.play(noisy(clip("c2")[0]), 200)
    assert house.intervals() == [("Cy", 0, None)]
    assert len(reads) < 15 and not person_checks


def test_a_still_empty_room_is_searched_once(house, person_checks):
    house.play(noisy(clip("empty")[0]), 60, fps=5)
    assert len(person_checks) == 1
    assert not house.eyes.in_doubt("den", house.now) and house.graph.history.watches.covers("den", house.now)


def test_a_flickering_screen_does_not_keep_the_person_detector_busy(house, person_checks):
    def screen(level):
        return edited(clip("empty")[:1], lambda image: cv2.rectangle(image, (0, 0), (150, 120), (level,) * 3, -1))[0]

    house.play([screen(level) for level in (0, 120, 240, 60, 180)], 60, fps=1)
    assert len(person_checks) <= 6 and house.intervals() == []


@pytest.mark.parametrize(("successor", "label"), [("b2", "Bo"), ("e1", "stranger"), ("back", "someone")])
def test_a_name_does_not_pass_to_the_next_person_on_the_spot(house, successor, label):
    house.enrol(Al="a1", Bo="b1")
    house.play("a2", 4)
    house.play(successor, 4)
    assert house.intervals() == [("Al", 0, 4), (label, 4, None)]


def test_a_name_does_not_pass_to_a_faceless_person_in_other_clothes(house):
    house.enrol(Bo="b1")
    house.play("b2", 4)
    house.play(turned_away("c2"), 2)
    assert house.present() == ["someone"]


def test_a_name_does_not_pass_to_another_face_on_the_same_body(house):
    house.enrol(Bo="b1")
    head = decode_image(clip("g1")[2])[30:140, 200:290]

    def swap(image):
        image[35:145, 258:348] = head
        return image

    house.play("b2", 4)
    house.play(edited(clip("b2"), swap), 4)
    assert house.intervals()[0] == ("Bo", 0, 4) and house.present() in (["someone"], ["stranger"])


def test_nobody_is_in_one_frame_twice(house):
    house.enrol(Cy="c1")
    house.play(side_by_side(clip("c1"), clip("c2")))
    assert house.present() == ["Cy", "someone"]


def test_a_faceless_bystander_is_found_when_a_device_changes(house):
    house.enrol(Bo="b1")
    house.play(side_by_side(clip("b2"), turned_away("c2")))
    assert house.present() == ["Bo"] and house.eyes.in_doubt("den", house.now)
    house.eyes.on_device_change("den", house.now)
    assert house.present() == ["Bo", "someone"] and not house.eyes.in_doubt(None, house.now)
    assert house.seen(house.eyes.past_scene("den", house.now)) == ["Bo", "someone"]


def test_a_poor_view_of_a_member_is_no_stranger(house):
    house.enrol(Cy="c1")
    for blur in (2, 3, 5):
        house.play(edited(clip("c2"), lambda image, blur=blur: cv2.GaussianBlur(image, (0, 0), blur)), 2)
        assert house.present() in (["Cy"], ["someone"])
        house.wait(200)


def test_a_change_of_frame_size_keeps_the_track(house):
    house.enrol(Cy="c1")
    house.play("c2", 2)
    house.play(edited(clip("c2"), lambda image: cv2.resize(image, (1280, 960))), 2)
    house.play("c2", 2)
    assert house.intervals() == [("Cy", 0, None)]


def test_two_minutes_of_silence_end_a_presence(house):
    house.enrol(Cy="c1")
    house.play("c2", 0.5)
    house.wait(119)
    assert house.seen(house.eyes.view("den", house.now)) == ["Cy"]
    house.wait(600)
    assert house.intervals() == [("Cy", 0, 120)] and house.eyes.view("den", house.now) is None


def test_darkness_does_not_show_the_room_empty(house):
    house.enrol(Cy="c1")
    house.play("c2", 2)
    house.play(edited(clip("c2"), lambda image: image // 20), 10)
    assert house.present() == ["Cy"] and house.eyes.view("den", house.now) is None
    assert not house.graph.history.watches.covers("den", house.now)
    house.play("c2", 1)
    assert house.intervals() == [("Cy", 0, None)]


def test_being_recognised_elsewhere_ends_a_presence(house):
    house.enrol(Cy="c1")
    house.play("c2", 2)
    house.play("c2", 2, camera="study")
    assert house.intervals() == [("Cy", 0, 2)] and house.present("study") == ["Cy"]
    assert house.eyes.view("den", house.now).figures == []


def test_a_body_left_behind_by_somebody_seen_elsewhere_is_somebody_else(house):
    house.enrol(Cy="c1")
    house.play("c2", 2)
    house.play(turned_away("c2"), 1)
    house.play("c2", 1, camera="study")
    house.play(turned_away("c2")[3:], 1)
    house.eyes.on_device_change("den", house.now)
    assert (house.present(), house.present("study")) == (["someone"], ["Cy"])


def test_the_last_frame_of_a_resting_camera_is_not_missed(house):
    house.play(clip("empty")[:1], 5.8, fps=5)
    house.play("e1", 0.2, fps=5)
    house.wait(1)
    assert house.present() == ["stranger"]


def test_cameras_of_two_rooms_that_both_see_a_person_do_not_flap(house):
    house.enrol(Cy="c1")
    for n in range(8):
        for camera in ("den", "study"):
            house.play([clip("c2")[n]], 0.5, camera)
    assert len(house.intervals()) <= 2 and len(house.intervals("study")) == 1


def test_two_cameras_in_a_room_count_a_person_once(house):
    house.enrol(Cy="c1")
    house.play("c2", 1)
    house.play("back", 1, camera="shelf")
    assert house.present() == ["Cy"]
    house.play("empty", 1)
    assert house.present() == ["someone"]


def test_a_clock_that_jumps_back_wedges_nothing(house):
    house.enrol(Cy="c1")
    house.play("c2", 2)
    house.now -= 3600
    house.play("c2", 2)
    house.play("empty", 1)
    assert house.intervals() == [("Cy", 0, 1.5), ("Cy", -3598, -3596)]


def test_a_paused_camera_records_nothing_even_after_a_restart(house):
    house.play("e1", 1)
    house.eyes.pause("den", True, house.now)
    house.restart()
    house.play("e1", 2)
    assert house.intervals() == [("stranger", 0, 1)] and house.eyes.view("den", house.now) is None
    house.eyes.pause("den", False, house.now)
    house.play("e1", 1)
    assert house.present() == ["stranger"]


def test_bad_frames_are_refused_and_change_nothing(house):
    house.enrol(Cy="c1")
    house.play("c2", 1)
    for junk in (b"", b"\xff\xd8", clip("empty")[0][:900]):
        with pytest.raises(HubError, match="image"):
            house.eyes.observe(Frame(camera="den", image=junk, at=house.now))
    assert house.seen(house.eyes.view("den", house.now, thorough=True)) == ["Cy"]
