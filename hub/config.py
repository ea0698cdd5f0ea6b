"""The configuration file."""

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self, cast, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from devices.settings import File, Host, Name, Port, Section, Wiring
from hub.config_file import read_table, usual_config, usual_data_dir
from hub.errors import HubError
from hub.knowledge.settings import KnowledgeSettings
from hub.perception.settings import PerceptionSettings
from hub.voice.settings import VoiceSettings
from hub.web.settings import WebSettings
from hub.workers.settings import WorkerSettings, unfit_for_workers


def _system_zone() -> str:
    from tzlocal import get_localzone_name

    return get_localzone_name() or "UTC"


def _zone_name(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except KeyError, ValueError, OSError:
        zones = {zone.casefold(): zone for zone in available_timezones()}
    typed = name.strip().replace(" ", "_").casefold()
    if typed in zones:
        return zones[typed]
    nearest = next((zones[zone] for zone in get_close_matches(typed, zones, 1)), "Europe/Berlin")
    raise ValueError(f'"{name}" is not an IANA time zone, such as "{nearest}"')


class PersonSettings(Section):
    name: Name = Field(description="The person's full name")
    home_assistant_user: Name | None = Field(default=None, description="Their user id in Home Assistant")


class PrivacySettings(Section):
    thumbnail_days: float = Field(default=14, gt=0, description="Evidence pictures are deleted after this long")
    stranger_days: float = Field(default=30, gt=0, description="Strangers' faces are deleted after this long")
    history_days: float | None = Field(default=None, gt=0, description="If set, older history is deleted")
    log_questions: bool = Field(default=False, description="Write the text of questions to the log")


class MetricsSettings(Section):
    enabled: bool = Field(default=False, description="Serve /metrics for Prometheus, and /health")
    host: Host = Field(default="127.0.0.1", description="The address to listen on; there is no login")
    port: Port = Field(default=9470, description="The port to listen on")


class ModelSettings(Section):
    vqa: File | None = Field(
        default=None, description="A folder from `kinsight train vqa`, in place of the stock model"
    )
    reader: File | None = Field(default=None, description="A folder from `kinsight train reader`, for world knowledge")


class Config(Wiring):
    data_dir: File = Field(default_factory=usual_data_dir, description="Where the graph is kept")
    timezone: Annotated[str, AfterValidator(_zone_name)] = Field(
        default_factory=_system_zone, description="The household's IANA time zone; the system's by default"
    )
    owner: Name | None = Field(default=None, description="The full name of the person whom the graph is centred on")
    people: tuple[PersonSettings, ...] = Field(default=(), description="People's accounts in other systems")
    faces: PerceptionSettings = Field(default=PerceptionSettings(), description="Face recognition")
    voice: VoiceSettings = Field(default=VoiceSettings(), description="Spoken questions and answers")
    knowledge: KnowledgeSettings = Field(default=KnowledgeSettings(), description="Answers that need world knowledge")
    models: ModelSettings = Field(default=ModelSettings(), description="Models that you have trained")
    privacy: PrivacySettings = Field(default=PrivacySettings(), description="What is kept, and for how long")
    web: WebSettings = Field(default=WebSettings(), description="The web page")
    metrics: MetricsSettings = Field(default=MetricsSettings(), description="Monitoring")
    workers: WorkerSettings = Field(default=WorkerSettings(), description="Help from other machines")

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @model_validator(mode="after")
    def _workers_need_logins(self) -> Self:
        if self.workers.enabled and (problem := unfit_for_workers(self.mqtt)):
            raise ValueError(problem)
        return self

    @model_validator(mode="after")
    def _one_person_to_an_account(self) -> Self:
        owners: dict[str, str] = {}
        for person in self.people:
            if (user := person.home_assistant_user) and owners.setdefault(user.lower(), person.name) != person.name:
                raise ValueError(f"{owners[user.lower()]} and {person.name} have the same home_assistant_user")
        return self


def load_config(path: Path | None) -> Config:
    """Without a path: the usual file, else the defaults."""
    path = path or usual_config()
    if path is None:
        return Config()
    try:
        config = Config.model_validate(read_table(path))
    except ValidationError as error:
        raise HubError("\n  ".join([f"{path} needs correcting:", *_problems(error)])) from error
    return cast(Config, _relative_to(path.absolute().parent, config))


def _relative_to(folder: Path, section: Any) -> Any:
    """Makes paths relative to the file, so that they do not depend on where a command is run."""
    if isinstance(section, BaseModel):
        given = section.model_fields_set  # updating the others would make them count as given
        return section.model_copy(update={key: _relative_to(folder, value) for key, value in section if key in given})
    return folder / section.expanduser() if isinstance(section, Path) else section


def _problems(error: ValidationError) -> Iterator[str]:
    for problem in error.errors(include_input=False):
        place = problem["loc"]
        text = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            keys = _keys_of(place[:-1])
            nearest = get_close_matches(str(place[-1]).lower(), keys, 1)
            text = "unknown key; " + (f"did you mean {nearest[0]}?" if nearest else f"use one of {', '.join(keys)}")
        key = "".join(f" #{part + 1}" if isinstance(part, int) else f" {part}" for part in place).strip()
        yield f"{key}: {text}" if key else text


def _keys_of(place: tuple[int | str, ...]) -> list[str]:
    section: Any = Config
    for part in place:
        if isinstance(part, str):
            annotation = section.model_fields[part].annotation
            section = next(iter(get_args(annotation)), annotation)
    return list(section.model_fields)
