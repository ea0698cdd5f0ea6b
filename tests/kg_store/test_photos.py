import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from kg_store.errors import StoreError
from kg_store.importers.importer import Importer
from kg_store.importers.places import Places
from kg_store.importers.xmp import upright
from tests.kg_store.household import ZONE, at, card, id_of, load, picture, regions
from tests.support import shared_data


def imported(graph, content, sidecar=None, name="a.jpg"):
    load(graph, name, content, sidecar)
    return graph.photos.find(content, ZONE)


@pytest.mark.parametrize(("kind", "name"), [("JPEG", "a.JPG"), ("PNG", "a.png"), ("HEIF", "a.heic")])
def test_time_place_and_turned_regions_in_each_format(graph, kind, name):
    import kg_store.importers.photo  # noqa: F401 - registers HEIF with Pillow

    content = picture("2026:03:20 20:00:00", (-33.87, 151.21), 6, kind)
    photo = imported(graph, content, regions(("Jo Reed", 0.2, 0.2, 0.2, 0.2)), name)
    assert (photo.taken.isoformat(), photo.place) == ("2026-03-20T20:00:00+00:00", "Sydney, Australia")
    assert photo.regions == ((id_of(graph, "Jo Reed"), (0.7, 0.1, 0.9, 0.3)),)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_follows_its_pixels_in_every_orientation(orientation):
    image = Image.new("L", (100, 100))
    image.paste(255, (10, 20, 30, 50))
    image.getexif()[ExifTags.Base.Orientation] = orientation
    expected = ImageOps.exif_transpose(image).getbbox()
    assert np.allclose(upright((0.1, 0.2, 0.3, 0.5), orientation), np.divide(expected, 100))


def test_a_city_wins_over_its_district_and_the_open_sea_has_no_name():
    places = Places()
    assert places.at(52.54, 13.42) == ("Berlin", "Germany")
    assert places.at(51.38, -2.36) == ("Bath", "United Kingdom")
    assert places.at(30, -40) is None


def test_event_occasion_and_hero(family):
    photo = imported(family, picture("2026:03:20 21:00:00"))
    assert (photo.event.title, photo.occasion) == ("Ngozi's birthday dinner", "birthday")
    assert photo.hero == id_of(family, "Ngozi Sørli")
    assert imported(family, picture("2026:03:21 12:00:00"), name="b.jpg").event is None


def test_a_birthday_is_inferred_only_from_someone_in_the_photo(family):
    content = picture("2025:12:03 12:00:00")
    assert imported(family, content).occasion is None
    photo = imported(family, content, regions(("bram quill", 0.5, 0.5, 0.2, 0.2)))
    assert (photo.occasion, photo.hero) == ("birthday", id_of(family, "Bram Quill"))
    assert family.photos.search(ZONE, person=photo.hero, start=at("2025-01-01")) == [photo]
    assert family.photos.search(ZONE, end=at("2025-01-01")) == family.photos.search(ZONE, place="Oslo") == []


def test_what_was_recognised_goes_with_its_photo(family):
    photo, bram = imported(family, picture()), id_of(family, "Bram Quill")
    assert family.photos.awaits_recognition(photo.id, 1)
    family.photos.set_recognised(photo.id, [bram], 1)
    assert not family.photos.awaits_recognition(photo.id, 1)
    assert family.photos.get(photo.id, ZONE).people == (bram,)
    Importer(family).remove("a.jpg")
    assert not any(photo.id in source for source in family.quads.sources())


def test_a_sidecar_with_entities_is_ignored_and_a_broken_photo_refused(graph):
    report = load(graph, "a.jpg", picture(), b'<!DOCTYPE x [<!ENTITY a "b">]><x>&a;</x>')
    assert report.photos == 1
    assert "sidecar was ignored" in report.problems[0]
    with pytest.raises(StoreError, match="not a JPEG"):
        load(graph, "b.jpg", b"\xff\xd8 not really")


@pytest.mark.parametrize(
    ("file", "taken", "city", "corners"),
    [
        ("DSCN0010.jpg", "2008-10-22 16:28", "Arezzo", []),
        ("Chars.jpg", "2024-01-30 23:02", "Jönköping", [(0.29, 0.13), (0.45, 0.13), (0.61, 0.14)]),
        ("IMG_5910.jpg", "2015-06-12 10:29", "Berkeley", [(0.46, 0.28)]),
        ("photo.6.embedded.jpg", None, None, [(0.31, 0.21), (0.64, 0.12)]),
        ("photo.6.embedded_sidecar.jpg", None, None, [(0.31, 0.21), (0.64, 0.12)]),
    ],
)
def test_real_photos(graph, file, taken, city, corners):
    path = shared_data("imports", "photos", file)
    sidecar = path.with_name(f"{file}.xmp")
    photo = imported(graph, path.read_bytes(), sidecar.read_bytes() if sidecar.exists() else None)
    assert (photo.taken and f"{photo.taken:%Y-%m-%d %H:%M}", photo.city) == (taken, city)
    assert [(round(box[0], 2), round(box[1], 2)) for _, box in photo.regions] == corners


def album(graph, count, name="Jo Reed"):
    tags = regions((name, 0.5, 0.5, 0.2, 0.2))
    return [load(graph, f"/album/{number}.jpg", picture() + bytes(number), tags) for number in range(count)]


def test_a_person_does_not_grow_with_their_album_and_stays_until_its_last_photo(graph):
    album(graph, 5)
    (jo,) = graph.people.all()
    assert len(jo.facts) == 1
    for left in range(5, 0, -1):
        assert [photo.people for photo in graph.photos.search(ZONE)] == [(jo.id,)] * left
        Importer(graph).remove(f"/album/{5 - left}.jpg")
    assert graph.people.all() == []


def test_an_album_keeps_its_person_when_a_namesake_turns_up(graph):
    album(graph, 3)
    load(graph, "a.vcf", card("Jo Reed", "BDAY:19500101") + card("Jo Reed", "BDAY:19800505"))
    assert [(report.changed, report.problems) for report in album(graph, 3)] == [(False, [])] * 3
