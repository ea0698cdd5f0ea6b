"""The JSON API as a program uses it, beside MQTT and the command line."""

import base64
import io
import zipfile
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from hub.web.api.timeline import PAGE
from kg_store.graph import Graph
from kg_store.history.changes import Change
from tests.hub.web.home import EILEEN, GRACE, running_home
from tests.support import Probe, wait_until

LONG_DAY = "2025-10-26"  # the clocks went back
MIDNIGHT = datetime(2025, 10, 26, tzinfo=ZoneInfo("Europe/Berlin")).timestamp()
HOUR = 3600


@pytest.fixture(scope="module")
def home(tmp_path_factory, stage):
    with running_home(tmp_path_factory.mktemp("home"), stage) as home:
        yield home


@pytest.fixture(scope="module")
def api(home):
    with home.client() as client:
        home.claim(client)
        client.base_url = f"{home.url}/api"
        yield client


def enrol(api, name, photo):
    return api.post("/enrol/photos", data={"name": name}, files=[("photos", ("a.jpg", photo))]).json()["person"]["id"]


@pytest.fixture(scope="module")
def past(home, api):
    """Ada sits up past midnight, and Bram comes for an hour at noon. The TV is switched every half hour."""
    with Graph.open(home.hub.data_dir) as graph:
        ada, bram = (graph.people.ensure(name).id for name in ("Ada Quill", "Bram Quill"))
        presence = graph.history.presence
        for who, room, start, end in (
            (ada, "living room", -1, 1.2),
            (bram, "living room", 11.9, 12.9),
            (ada, "kitchen", 5, 6),
        ):
            presence.close(
                presence.open(room, "living", who, "person", MIDNIGHT + start * HOUR).id, MIDNIGHT + end * HOUR
            )
        graph.history.add_baseline("TV", "off", MIDNIGHT - 24 * HOUR)
        for number in range(-1, 51):
            state, previous = ("on", "off") if number % 2 else ("off", "on")
            at = MIDNIGHT + number * HOUR / 2
            graph.history.add_change(Change(device="TV", room="living room", state=state, previous=previous, at=at))
    return ada, bram


def test_a_day_runs_from_midnight_to_midnight_when_the_clocks_change(api, past):
    day = api.get("/timeline", params={"day": LONG_DAY}).json()
    assert (day["start"], day["end"]) == ("2025-10-26T00:00:00+02:00", "2025-10-27T00:00:00+01:00")
    (tv,) = day["devices"]
    assert (len(tv["changes"]), tv["changes"][-1]) == (50, [24.5 * HOUR, "on"])
    assert [one["person"]["name"] for one in day["sightings"]] == ["Ada Quill", "Ada Quill", "Bram Quill"]


def test_the_timeline_filters_by_person_room_and_device(api, past):
    def shown(**wanted):
        day = api.get("/timeline", params={"day": LONG_DAY, **wanted}).json()
        return len(day["sightings"]), sum(len(device["changes"]) for device in day["devices"])

    assert [shown(person=person) for person in past] == [(2, 3), (1, 2)]
    assert [shown(room="kitchen"), shown(device="TV"), shown(device="heater")] == [(1, 0), (2, 50), (0, 0)]


def test_changes_come_in_pages_with_who_made_them(api, past):
    first = api.get("/changes", params={"day": LONG_DAY}).json()
    second = api.get("/changes", params={"day": LONG_DAY, "before": first["changes"][-1]["id"]}).json()
    assert (len(first["changes"]), first["more"], second["more"]) == (PAGE, True, False)
    actors = [change["by"] for change in first["changes"] + second["changes"]]
    assert (len(actors), list(filter(None, actors))) == (50, ["Bram Quill"] * 2 + ["Ada Quill"] * 3)


def test_a_question_gets_the_answer_that_mqtt_gives(home, api, past):
    question = "When was Bram last seen?"
    answer, over_mqtt = api.post("/ask", json={"text": question}).json()["answer"], home.probe.ask(question)
    assert answer["value"].startswith(LONG_DAY)
    assert answer | {"id": None, "elapsed_ms": 0} == over_mqtt | {"id": None, "elapsed_ms": 0}


def test_a_photo_comes_back_with_its_people_marked(home, api):
    enrol(api, GRACE, home.stage.portrait(GRACE))
    photo = base64.b64encode(home.stage.frame("kitchen", GRACE)).decode()
    reply = api.post("/ask", json={"text": "Who is this?", "image": photo}).json()
    (mark,) = reply["picture"]["marks"]
    assert (reply["answer"]["people"], mark["person"]["name"], mark["sighting"]) == ([GRACE], GRACE, None)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/ask", b'{"text": "Who am I?", "speeker": "Ada"}', 422, "did you mean"),
        ("POST", "/ask", b"", 422, "empty"),
        ("POST", "/ask", b"[" * 5000, 422, "nested too deeply"),
        ("POST", "/transcribe", b"not a sound", 400, "WAV"),
        ("POST", "/people", b'{"name": "!?"}', 400, "no letter"),
        ("POST", "/people", b'{"name": "\\ud800"}', 422, "name"),
        ("POST", "/people", b"[" * 50_000, 422, "JSON"),
        ("POST", "/enrol/camera", b'{"name": "Ada", "camera": "attic"}', 404, "no such camera"),
        ("GET", "/timeline?day=0001-01-01", None, 422, "day"),
        ("GET", f"/sightings/{2**64}", None, 422, "sighting"),
        ("PUT", "/sightings/999999/person", b'{"person": null}', 404, "no such sighting"),
        ("DELETE", "/people/nobody", None, 404, "no such person"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_is_refused_with_its_cause(api, method, path, body, status, cause):
    reply = api.request(method, path, content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text


def test_json_without_its_content_type_is_told_what_is_missing(api):
    assert "Content-Type" in api.post("/people", content=b'{"name": "Jo Reed"}').json()["detail"]


def test_a_bad_fact_or_file_changes_nothing(api, past):
    birthday = f"/people/{past[0]}/facts/birthday"
    assert api.put(birthday, json={"values": ["17 May 1984"]}).status_code == 204
    assert "day first or month first" in api.put(birthday, json={"values": ["03/04/1984"]}).json()["detail"]
    assert "not imported" in api.post("/imports", files={"file": ("a.vcf", b"\xff\xfe junk")}).json()["detail"]
    assert {"field": "birthday", "value": "1984-05-17", "source": "edited"} in api.get(f"/people/{past[0]}").json()[
        "facts"
    ]


def test_the_export_holds_facts_and_faces_and_leaves_no_copy(home, api):
    grace = enrol(api, GRACE, home.stage.portrait(GRACE))
    with zipfile.ZipFile(io.BytesIO(api.get("/export").content)) as archive:
        assert GRACE in archive.read("graph.nq").decode()
        assert any(name.startswith(f"faces/{grace}/") for name in archive.namelist())
    assert not list(home.hub.data_dir.glob("*export*"))


def test_the_checks_are_those_of_the_doctor(api):
    verdicts = {(check["area"], check["verdict"]) for check in api.post("/checks").json()}
    assert {("broker", "ok"), ("store", "ok"), ("cameras", "problem")} <= verdicts


def test_a_camera_is_paused_from_the_terminal_the_api_and_mqtt(home, api):
    def shows_a_picture():
        home.film("living", None)
        return api.get("/cameras/living/picture").status_code == 200

    wait_until(shows_a_picture)
    assert home.hub.run("pause", "Living").stdout == "living is paused.\n"
    assert not shows_a_picture()
    assert api.put("/cameras/living/pause", json={"paused": False}).json()["paused"] is False
    wait_until(shows_a_picture)
    home.probe.publish("kinsight/camera/living/pause", "ON")
    wait_until(lambda: api.get("/now").json()["cameras"][0]["paused"])
    assert "living, kitchen" in home.hub.run("resume", "attic", check=False).stderr


@pytest.mark.parametrize("way", ["api", "terminal"])
def test_forgetting_reaches_the_running_hub_and_what_it_has_retained(home, api, way):
    eileen = enrol(api, EILEEN, home.stage.portrait(EILEEN))
    home.film_until("kitchen", EILEEN, EILEEN)
    assert home.probe.ask("Where is Eileen?", conversation=way)["value"] == "kitchen"
    with Probe(home.probe.client.port, ["kinsight/person/#"]) as listener:
        topic = wait_until(lambda: EILEEN.encode() in (sent := listener.inbox.get(timeout=30)).payload and sent.topic)
        if way == "api":
            assert api.delete(f"/people/{eileen}").status_code == 204
        else:
            home.hub.run("forget", EILEEN)
        listener.wait_for(topic, lambda payload: payload == b"", 30)
    wait_until(lambda: api.get("/cameras/kitchen/picture").status_code == 404, 10)
    assert "Eileen" not in api.get("/now").text + api.get("/timeline").text + api.get("/people").text
    assert home.probe.ask("Who is in the kitchen?")["people"] == []
    assert "Eileen" not in str(home.probe.ask("When was she last seen?", conversation=way))
    assert home.files_holding("Eileen") == []


def test_a_pause_made_while_the_hub_is_stopped_holds_when_it_starts(home, api):
    assert home.hub.stop() == 0
    home.hub.run("pause", "kitchen")
    home.hub.run("resume", "living")
    home.hub.start()
    wait_until(lambda: "The web page is at" in home.hub.log.read_text(), 120)
    assert [camera["paused"] for camera in api.get("/now").json()["cameras"]] == [False, True]
