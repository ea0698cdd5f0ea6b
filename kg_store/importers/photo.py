"""Photos: when and where they were taken, and who is named in them."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from io import BytesIO
from typing import Any

from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

from kg_store.errors import StoreError
from kg_store.importers.entries import Card, Contents
from kg_store.importers.places import Places
from kg_store.importers.xmp import Tag, Xmp
from kg_store.photos import photo_id
from kg_store.quads import LINK, Triple
from kg_store.text import digest, fold, tidy
from kg_store.values import MAX_VALUE_LENGTH, clean_name, moment_triple
from kg_store.vocabulary import (
    ABOUT,
    BOX,
    CAPTION,
    CITY,
    COUNTRY,
    LATITUDE,
    LONGITUDE,
    PHOTO,
    REGION,
    TAKEN,
    TYPE,
    XSD,
    iri,
)

register_heif_opener()


def read_photo(content: bytes, sidecar: bytes | None, places: Callable[[], Places]) -> Contents:
    try:
        with Image.open(BytesIO(content), formats=("JPEG", "PNG", "HEIF", "WEBP")) as image:
            exif = image.getexif()
            camera, gps = exif.get_ifd(ExifTags.IFD.Exif), exif.get_ifd(ExifTags.IFD.GPSInfo)
            size, embedded = image.size, image.info.get("xmp")
            # HEIC is turned upright as it is opened.
            turned = image.info.get("original_orientation") or 1
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise StoreError("it is not a JPEG, PNG, HEIC or WebP picture of an ordinary size, or it is damaged") from error
    orientation = turned if turned > 1 else exif.get(ExifTags.Base.Orientation)
    size = size[::-1] if turned > 4 else size

    contents = Contents(photos=1)
    packets = []
    for label, packet in (("its sidecar was ignored", sidecar), ("its XMP was ignored", embedded)):
        with contents.entry(label):
            packets += [Xmp(packet)] if packet else []
    subject = iri("photo", photo_id(content))
    contents.triples.append(Triple(subject, TYPE, PHOTO, LINK))
    if taken := _taken(camera, packets):
        contents.triples.append(moment_triple(subject, TAKEN, taken))
    if caption := next(filter(None, (tidy(xmp.caption[:MAX_VALUE_LENGTH]) for xmp in packets)), None):
        contents.triples.append(Triple(subject, CAPTION, caption))
    contents.triples += _place(subject, gps, packets, places)
    tags = (xmp.tags(size, orientation if isinstance(orientation, int) else 1) for xmp in packets)
    _add_people(subject, next(filter(None, tags), []), content, contents)
    return contents


def _taken(camera: dict[int, Any], packets: list[Xmp]) -> datetime | None:
    """The shutter's time. EXIF's plain DateTime is left alone: it is when the file was last edited."""

    def from_exif(time: int, offset: int) -> str:
        zone = re.match(r"[+-]\d\d:\d\d", str(camera.get(offset, "")))
        return str(camera.get(time, "")).strip("\0 ").replace(":", "-", 2) + (zone[0] if zone else "")

    tags = ExifTags.Base
    original = from_exif(tags.DateTimeOriginal, tags.OffsetTimeOriginal)
    for text in (
        original,
        *(xmp.taken for xmp in packets),
        from_exif(tags.DateTimeDigitized, tags.OffsetTimeDigitized),
    ):
        try:
            taken = datetime.fromisoformat(text)
        except ValueError:
            continue
        if 1800 < taken.year < 3000:
            return taken
    return None


def _coordinates(gps: dict[int, Any]) -> tuple[float, float] | None:
    def degrees(value: int, reference: int) -> float:
        sign = -1 if str(gps[reference]).upper().startswith(("S", "W")) else 1
        return sign * sum(float(part) / 60**index for index, part in enumerate(gps[value]))

    tags = ExifTags.GPS
    try:
        latitude = degrees(tags.GPSLatitude, tags.GPSLatitudeRef)
        longitude = degrees(tags.GPSLongitude, tags.GPSLongitudeRef)
    except KeyError, TypeError, ValueError:
        return None
    # A camera without a fix writes zeros.
    return (latitude, longitude) if (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180 else None


def _place(subject: str, gps: dict[int, Any], packets: list[Xmp], places: Callable[[], Places]) -> Iterator[Triple]:
    names = next((xmp.place for xmp in packets if any(xmp.place)), ("", ""))
    if point := _coordinates(gps):
        yield Triple(subject, LATITUDE, f"{point[0]:.6f}", XSD + "decimal")
        yield Triple(subject, LONGITUDE, f"{point[1]:.6f}", XSD + "decimal")
        names = places().at(*point) or names
    yield from (Triple(subject, key, tidy(name)) for key, name in zip((CITY, COUNTRY), names, strict=True) if name)


def _add_people(subject: str, tags: list[Tag], content: bytes, contents: Contents) -> None:
    cards: dict[str, Card] = {}
    for tag in tags:
        with contents.entry("a face region was skipped"):
            name = clean_name(tag.name)
            placeholder = iri("tag", digest(fold(name)))
            card = cards.setdefault(placeholder, Card(name, tag.is_pet, placeholder=placeholder))
            contents.triples.append(Triple(subject, ABOUT, placeholder, LINK))
            if tag.box:
                box = " ".join(f"{side:.4f}" for side in tag.box)
                region = iri("region", digest(subject, box))
                contents.triples += [
                    Triple(subject, REGION, region, LINK),
                    Triple(region, ABOUT, placeholder, LINK),
                    Triple(region, BOX, box),
                ]
                card.pictures += [] if tag.is_pet else [(content, tag.box)]
    contents.cards += cards.values()
