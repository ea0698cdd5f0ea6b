"""The page's files and the API's routes, put together."""

from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from hub.faults import EXPLAINED
from hub.web.api import access, ask, enrolling, now, people, privacy, setup, sightings, timeline
from hub.web.guard import problem
from hub.web.site import Problem, Site
from kg_store.errors import StorageError
from models.errors import ModelError

STATIC = Path(__file__).with_name("static")

_DESCRIPTION = """\
What the web page uses. Make a token under Privacy on the page, or with `kinsight web token NAME`, \
and send it as `Authorization: Bearer TOKEN`. Times are ISO 8601 in the household's zone."""


async def _explained(_: Request, error: Exception) -> Response:
    return problem(503 if isinstance(error, StorageError | ModelError) else 400, str(error))


async def _invalid(_: Request, error: Exception) -> Response:
    """The usual reply would echo the input, which may be a password."""
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    if isinstance(first.get("input"), bytes):  # as from `curl -d`
        return problem(422, "Send JSON, with the header Content-Type: application/json.")
    return problem(422, f"{'.'.join(map(str, first['loc'][1:])) or 'The request'}: {first['msg']}.")


def create_app(site: Site | None) -> FastAPI:
    """Without a site it can only describe itself. Logins are checked in front of it, by `Guard`."""
    app = FastAPI(
        title="Kinsight",
        version=version("kinsight"),
        description=_DESCRIPTION,
        openapi_url="/api/openapi.json",
        docs_url=None,  # both viewers load their scripts from the internet
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        redirect_slashes=False,
        separate_input_output_schemas=False,  # or the fields of Evidence would be left out
        responses={"4XX": {"model": Problem, "description": "Refused"}},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            RequestValidationError: _invalid,
            **dict.fromkeys((*EXPLAINED, ClientDisconnect), _explained),
        },
    )
    app.state.site = site
    private = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))])
    for part in (ask, now, timeline, sightings, people, enrolling, privacy, setup, access):
        private.include_router(part.routes)
    for routes in (private, access.public_routes):
        app.include_router(routes, prefix="/api")

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(STATIC / "app/index.html")

    @app.get("/login", include_in_schema=False)
    def login_page() -> FileResponse:
        return FileResponse(STATIC / "public/login.html")

    for folder in ("public", "app"):
        app.mount(f"/{folder}", StaticFiles(directory=STATIC / folder))
    return app
