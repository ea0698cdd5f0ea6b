"""Forgetting, opting out, pausing and exporting."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from devices.events import CameraPause
from devices.limits import MIB
from hub.forgetting import erase
from hub.web.api.now import Camera, camera_state
from hub.web.site import TheSite
from kg_store.export import export

routes = APIRouter(tags=["privacy"])


class OptOut(BaseModel):
    opted_out: bool


class Pause(BaseModel):
    paused: bool


@routes.delete("/people/{person}", status_code=204)
def forget_person(site: TheSite, person: str) -> None:
    """Erases their faces, pictures, history and facts, as `kinsight forget` does."""
    erase(site.graph, site.hub.config.data_dir, site.person(person))


@routes.put("/people/{person}/opt-out", status_code=204)
def set_opt_out(site: TheSite, person: str, choice: OptOut) -> None:
    """While a person is opted out, the history calls them "someone"."""
    site.graph.people.set_opted_out(site.person(person).id, choice.opted_out)


@routes.put("/cameras/{camera}/pause")
def set_pause(site: TheSite, camera: str, choice: Pause) -> Camera:
    found = site.camera(camera)
    site.hub.see(CameraPause(camera=found.name, paused=choice.paused, at=time.time()))
    return camera_state(site, found)


@routes.get("/export", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}})
def export_everything(site: TheSite) -> StreamingResponse:
    """The zip file of `kinsight export`: the graph as N-Quads, and every face and picture."""
    with TemporaryDirectory(prefix="export-", dir=site.graph.data_dir) as folder:
        export(site.graph, path := Path(folder, "export.zip"))
        size, archive = path.stat().st_size, path.open("rb")  # deleted while open, so no copy outlives the download
    name = f"kinsight-{site.moment(time.time()):%Y-%m-%d}.zip"
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Content-Length": str(size)}

    def pieces() -> Iterator[bytes]:
        with archive:
            yield from iter(lambda: archive.read(MIB), b"")

    return StreamingResponse(pieces(), media_type="application/zip", headers=headers)
