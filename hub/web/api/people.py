"""People, their facts, relations and faces."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from hub.web.pictures import IMAGE, stored_image
from hub.web.site import Named, Number, Site, Text, TheSite
from kg_store.faces import StoredFace
from kg_store.people import Person
from kg_store.text import fold
from kg_store.values import MAX_VALUE_LENGTH

routes = APIRouter(tags=["people"])


class Entry(Named):
    portrait: int | None = Field(description="The id of one of their faces")
    recognised: bool = Field(description="They have a confirmed face, so cameras can name them")
    opted_out: bool
    is_pet: bool


class People(BaseModel):
    people: list[Entry] = Field(description="Those whom cameras can name come first")
    total: int


class Fact(BaseModel):
    field: str
    value: str
    source: str


class Relation(Named):
    word: str = Field(description="What they are to the person, such as sister")
    kind: str = Field(description="The same without a gender, such as sibling")
    certain: bool
    source: str


class Face(BaseModel):
    id: int
    confirmed: bool = Field(description="False for a face from an imported photo, which names nobody on a camera")


class Profile(Entry):
    facts: list[Fact]
    relations: list[Relation]
    faces: list[Face]


class NewPerson(BaseModel):
    name: Text = Field(description="A full name")


class FactValues(BaseModel):
    values: list[Annotated[str, Field(max_length=MAX_VALUE_LENGTH)]] = Field(
        description="An empty list removes the fact"
    )


def _entry(person: Person, faces: list[StoredFace]) -> Entry:
    portrait = max(faces, key=lambda face: face.confirmed, default=None)
    return Entry(
        id=person.id,
        name=person.name,
        portrait=portrait.id if portrait else None,
        recognised=bool(portrait and portrait.confirmed),
        opted_out=person.opted_out,
        is_pet=person.is_pet,
    )


def _require_face(site: Site, person: str, face: int) -> None:
    if all(own.id != face for own in site.graph.faces.of(person)):
        raise HTTPException(404, "That person has no such face.")


@routes.get("/people")
def list_people(
    site: TheSite,
    search: Annotated[str, Query(max_length=200, description="Part of a name")] = "",
    limit: Annotated[int, Query(ge=1, le=10_000)] = 60,
) -> People:
    graph, words = site.graph, fold(search).split()
    found = [*graph.people.all(), *graph.people.pets()]
    if words:
        found = [person for person in found if (name := fold(person.name)) and all(word in name for word in words)]
    household = {graph.people.owner(), *graph.faces.enrolled()}
    found.sort(key=lambda person: person.id not in household)
    return People(people=[_entry(person, graph.faces.of(person.id)) for person in found[:limit]], total=len(found))


@routes.post("/people", status_code=201)
def add_person(site: TheSite, new: NewPerson) -> Profile:
    """Adds a person without a face. A known name gives the known person."""
    return get_person(site, site.graph.people.ensure(new.name).id)


@routes.get("/people/{person}")
def get_person(site: TheSite, person: str) -> Profile:
    found, faces = site.person(person), site.graph.faces.of(person)
    return Profile(
        **_entry(found, faces).model_dump(),
        facts=[Fact(**fact._asdict()) for fact in found.facts],
        relations=[Relation(**relative._asdict()) for relative in site.graph.relations.of(person)],
        faces=[Face(id=face.id, confirmed=face.confirmed) for face in faces],
    )


@routes.put("/people/{person}/facts/{field}", status_code=204)
def set_fact(site: TheSite, person: str, field: str, fact: FactValues) -> None:
    """Makes these the only values of a fact. The edit outlasts later imports."""
    site.graph.people.set_fact(site.person(person).id, field, fact.values)


@routes.put("/people/{person}/relations/{word}/{other}", status_code=204)
def add_relation(site: TheSite, person: str, word: str, other: str) -> None:
    """States that `other` is the person's sister, boss and so on."""
    site.graph.relations.add(site.person(person).id, word, site.person(other).id)


@routes.delete("/people/{person}/relations/{word}/{other}", status_code=204)
def remove_relation(site: TheSite, person: str, word: str, other: str) -> None:
    site.graph.relations.remove(site.person(person).id, word, site.person(other).id)


@routes.get("/faces/{face}", **IMAGE)
def get_face(site: TheSite, face: Number) -> Response:
    return stored_image(site.graph.faces.crop(face))


@routes.post("/people/{person}/faces/{face}/confirm", status_code=204)
def confirm_face(site: TheSite, person: str, face: Number) -> None:
    """Lets a face from an imported photo name the person on cameras."""
    _require_face(site, person, face)
    site.graph.faces.confirm(face)


@routes.delete("/people/{person}/faces/{face}", status_code=204)
def remove_face(site: TheSite, person: str, face: Number) -> None:
    _require_face(site, person, face)
    site.graph.faces.remove(face)
