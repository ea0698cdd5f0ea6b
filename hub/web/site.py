"""What the routes work with, and the shapes that several of them share."""

import threading
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from pydantic import BaseModel, Field

from devices.settings import CameraSettings
from hub.daemon.service import Daemon
from hub.web.attempts import Attempts
from hub.web.login import Login
from kg_store.people import Person


class Problem(BaseModel):
    detail: str = Field(description="The cause, and how to fix it")


class Named(BaseModel):
    id: str
    name: str


class Site:
    def __init__(self, daemon: Daemon, login: Login) -> None:
        self.daemon, self.login = daemon, login
        self.hub, self.graph = daemon.hub, daemon.hub.graph
        self.moment = self.hub.household.moment
        self.attempts = Attempts()
        self.model_turn = threading.Lock()
        """Held while a request runs a model, so that many at once cannot take all the memory and cores."""

    def named(self, person: str | None) -> Named | None:
        found = self.graph.people.get(person) if person else None
        return Named(id=found.id, name=found.name) if found else None

    def person(self, id: str) -> Person:
        if found := self.graph.people.get(id):
            return found
        raise HTTPException(404, "There is no such person. They may have been forgotten.")

    def camera(self, name: str) -> CameraSettings:
        for camera in self.hub.household.cameras:
            if camera.name == name:
                return camera
        raise HTTPException(404, "There is no such camera. Add it to [[cameras]] in the configuration.")


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]
Number = Annotated[int, Path(ge=0, lt=2**63)]
Text = Annotated[str, Field(min_length=1, max_length=200)]
