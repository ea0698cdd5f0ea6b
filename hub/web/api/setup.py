"""How the home is set up, and what is not working."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from hub import doctor
from hub.config import PrivacySettings
from hub.web.site import Named, TheSite
from kg_store.kinship import KINDS, SPECIES, word_for
from kg_store.vocabulary import FIELDS

routes = APIRouter(tags=["set-up"])

_LISTEN_S = 5
_LATEST_SIGHTINGS = 200


class Home(BaseModel):
    timezone: str
    broker: str
    members: list[Named] = Field(description="Those who are enrolled, configured or were lately seen")
    enrolled: list[Named] = Field(description="Those who have a confirmed face")
    rooms: list[str]
    cameras: list[str]
    devices: list[str]
    privacy: PrivacySettings
    facts: list[str] = Field(description="The facts that a person can have")
    relations: list[str] = Field(description="Words for the relations that people can have")


class Check(BaseModel):
    area: str
    verdict: str = Field(description="ok, warning or problem")
    text: str


@routes.get("/home")
def get_home(site: TheSite) -> Home:
    graph, config, household = site.graph, site.hub.config, site.hub.household
    enrolled = graph.faces.enrolled()
    configured = (person.id for entry in config.people for person in graph.people.named(entry.name))
    seen = (presence.who for presence in graph.history.presence.during(limit=_LATEST_SIGHTINGS))  # as by Frigate
    members = graph.people.several(filter(None, {graph.people.owner(), *enrolled, *configured, *seen}))
    words = (word_for(kind, gender) for kind in KINDS for gender in (None, "female", "male"))
    return Home(
        timezone=config.timezone,
        broker=f"{config.mqtt.connect_host}:{config.mqtt.port}",
        enrolled=[Named(id=person.id, name=person.name) for person in graph.people.several(enrolled)],
        members=[Named(id=person.id, name=person.name) for person in members],
        rooms=list(household.rooms),
        cameras=[camera.name for camera in household.cameras],
        devices=[device.name for device in household.devices],
        privacy=config.privacy,
        facts=list(FIELDS),
        relations=sorted({*words, *SPECIES}),
    )


@routes.post("/checks")
def run_checks(site: TheSite) -> list[Check]:
    """The checks of `kinsight doctor`. They read every model and the whole store, so they take a while."""
    findings = doctor.examine(site.hub.config, _LISTEN_S)
    return [Check(area=area, verdict=verdict, text=text) for area, (verdict, text) in findings]
