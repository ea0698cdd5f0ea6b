"""The page in Chromium. The tests share a hub, and each asks for the state that it needs through fixtures."""

import itertools
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from bench.browser import CHROMIUM, chromium
from tests.hub.web.home import EILEEN, GRACE, PASSWORD, running_home

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

PATIENCE_MS = 60_000
VIEWS = ["Ask", "Now", "Timeline", "People", "Privacy", "Set-up"]
MARKUP = "<img src=x onerror=alert(1)> O'Brien"
UNNAMED_CONTROL = re.compile(r"- (?:button|link|textbox|searchbox|combobox|img)(?::|$)", re.M)
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def home(tmp_path_factory, stage):
    with running_home(tmp_path_factory.mktemp("home"), stage) as home, home.client() as client:
        home.claim(client).raise_for_status()
        home.api = client
        yield home
        assert "Traceback" not in home.hub.log.read_text() and "Unexpected" not in home.hub.log.read_text()


def enrol(home, name):
    photos = {"photos": home.stage.portrait(name)}
    return home.api.post("/api/enrol/photos", data={"name": name}, files=photos).json()["person"]["id"]


@pytest.fixture
def grace(home):
    """She is in the living room, and has turned on the TV."""
    enrol(home, GRACE)
    home.film_until("living", GRACE, GRACE)
    for state in ("OFF", "ON"):
        home.probe.publish("home/tv", state)
    assert home.probe.ask("Who turned on the TV?")["people"] == [GRACE]


@pytest.fixture
def eileen(home):
    """She is in the kitchen. Gives her id."""
    person = enrol(home, EILEEN)
    home.api.put(f"/api/people/{person}/opt-out", json={"opted_out": False})
    home.api.put("/api/cameras/kitchen/pause", json={"paused": False})
    home.film_until("kitchen", EILEEN, EILEEN)
    return person


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    return tmp_path_factory.mktemp("sound") / "question.wav"


@pytest.fixture(scope="module")
def tab(microphone):
    fake = ("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream")
    with chromium(*fake, f"--use-file-for-fake-audio-capture={microphone}%noloop") as browser:
        page = browser.new_page(viewport={"width": 360, "height": 740}, locale="en-GB", timezone_id="Asia/Tokyo")
        page.set_default_timeout(PATIENCE_MS)
        yield page


@contextmanager
def watched(tab, home):
    """Fails a test in which a script fails, the content policy is broken, or anything foreign is asked for."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda line: "Content Security Policy" in line.text and faults.append(line.text),
        "request": lambda request: request.url.startswith((home.url, "data:")) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def page(tab, home):
    """Logged in, on the Ask view."""
    tab.goto("about:blank")
    tab.request.post(f"{home.url}/api/login", data={"password": PASSWORD})
    with watched(tab, home):
        tab.goto(f"{home.url}/#/ask")
        yield tab


def go_to(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def ask(page, question):
    go_to(page, "Ask")
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")
    return page.get_by_role("article").filter(has_text=question)


def open_person(page, name):
    go_to(page, "People")
    page.get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_from_the_setup_link_to_all_set_and_a_hub_that_has_gone(tab, tmp_path, stage):
    with running_home(tmp_path, stage) as home, watched(tab, home) as page:
        choose_the_password(page, home)
        get_a_camera_and_a_device_working(page, home)
        enrol_with_one_bad_photo(page, home)
        assert home.hub.stop() == 0
        expect(page.locator("body")).to_have_class(re.compile("offline"))
        page.get_by_role("link", name="People").click()
        expect(page.get_by_role("alert")).to_contain_text("The hub does not answer")


def choose_the_password(page, home):
    page.goto(home.url)
    expect(page.get_by_role("heading", name="Open the set-up link")).to_be_visible()
    page.goto(home.setup_link)
    expect(page.get_by_label("New password")).to_be_focused()
    page.keyboard.type(PASSWORD)
    page.keyboard.press("Tab")
    page.keyboard.type("a slip\n")
    expect(page.get_by_role("alert")).to_have_text("The two passwords differ.")
    page.get_by_label("The same again").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Set-up")


def get_a_camera_and_a_device_working(page, home):
    silent = page.get_by_text("The hub listens on kinsight/camera/living/frame")
    expect(silent).to_be_visible()
    expect(page.get_by_text("No report yet from TV, heater")).to_be_visible()
    home.film("living", None)
    home.probe.publish("home/tv", "OFF")
    expect(page.get_by_text("Reporting: TV.")).to_be_visible()
    expect(silent).to_be_hidden()
    press(page, "Add a camera")
    page.get_by_label("Room").fill('Zoë\'s "den"')
    expect(page.locator("dialog pre")).to_contain_text('room = "Zoë\'s \\"den\\""')
    page.keyboard.press("Escape")


def enrol_with_one_bad_photo(page, home):
    press(page, "Add a person")
    page.get_by_label("Full name").fill(GRACE)
    photos = [upload("grace.jpg", home.stage.portrait(GRACE)), upload("cup.jpg", home.stage.frame("kitchen"))]
    page.get_by_label("Choose photos").set_input_files(photos)
    expect(page.get_by_text(f"Added 1 face to {GRACE}.")).to_be_visible()
    expect(page.get_by_role("listitem").filter(has_text="cup.jpg")).to_contain_text("No face was found")
    press(page, "Done")
    expect(page.get_by_text("All set.")).to_be_visible()


def test_now_follows_the_home_without_a_reload(page, home):
    enrol(home, GRACE)
    home.film_until("living", None, "nobody")
    home.probe.publish("home/tv", "OFF")
    go_to(page, "Now")
    home.film_until("living", GRACE, GRACE)
    home.probe.publish("home/tv", "ON")
    expect(page.locator(".mark")).to_have_text(GRACE)
    expect(page.get_by_role("listitem").filter(has_text="TV")).to_contain_text(f"Probably {GRACE}")


def test_an_answer_shows_its_certainty_and_the_frame(page, grace):
    answer = ask(page, "Who turned on the TV?")
    expect(answer.locator(".said")).to_contain_text(GRACE)
    expect(answer.locator(".chip")).to_have_text("Likely")
    expect(answer.locator(".mark")).to_have_text(GRACE)


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="eSpeak NG is not installed")
def test_a_spoken_question_is_heard_by_the_hub(page, grace, microphone):
    subprocess.run(["espeak-ng", "-s", "140", "-w", microphone, "Where is Grace Hopper?"], check=True)
    press(page, "Speak")
    expect(page.get_by_role("button", name="Done")).to_be_visible()
    page.wait_for_timeout(3500)
    press(page, "Done")
    expect(page.get_by_role("article").filter(has_text="Where is Grace")).to_contain_text("living room")


def test_a_question_about_a_photo(page, home, grace):
    page.get_by_label("Photo", exact=True).set_input_files(upload("party.jpg", home.stage.frame("kitchen", GRACE)))
    answer = ask(page, "Who is this?")
    expect(answer.get_by_alt_text("Your photo")).to_be_visible()
    expect(answer.locator(".mark")).to_have_text(GRACE)
    press(page, "Remove the photo")


def test_an_unknown_face_is_named(page, home, eileen):
    home.api.delete(f"/api/people/{eileen}")
    home.film_until("kitchen", EILEEN, "stranger")
    go_to(page, "People")
    page.get_by_label("somebody else's full name").fill(EILEEN)
    press(page, "Name")
    expect(page.get_by_role("link", name=EILEEN)).to_contain_text("Known to the cameras")
    expect(page.get_by_text("Unknown faces")).to_be_hidden()
    assert home.probe.ask("Who is in the kitchen?")["people"] == [EILEEN]


def test_faces_are_added_from_a_camera(page, eileen):
    open_person(page, EILEEN)
    press(page, "Add faces")
    press(page, "Use a camera")
    page.get_by_role("combobox").select_option("kitchen")
    expect(page.get_by_alt_text(re.compile("^The kitchen"))).to_be_visible()
    press(page, "Take this face")
    expect(page.get_by_text(f"Added 1 face to {EILEEN}.")).to_be_visible()
    press(page, "Done")


@pytest.fixture
def one_pose(home, monkeypatch):
    """The enrolled photo is the staged one mirrored, so another pose is as near to it as to the face that is denied."""
    home.film_until("living", None, "nobody")
    monkeypatch.setattr(home, "steps", itertools.repeat(0))


def test_a_correction_changes_the_answer_and_the_mistake_does_not_recur(page, home, one_pose, grace):
    answer = ask(page, "Who turned on the TV?")
    press(answer, "Wrong?")
    press(page, f"That wasn't {GRACE}")
    expect(answer.locator(".mark")).to_have_text("Someone")
    assert home.probe.ask("Who turned on the TV?")["value"] == "someone"
    home.film_until("living", None, "nobody")
    for _ in range(8):
        home.film("living", GRACE)
    assert home.probe.ask("Who is in the living room?")["people"] == []

    press(answer, "Who?")
    press(page, f"That was {GRACE}")
    expect(answer.locator(".said")).to_contain_text(GRACE)
    assert home.probe.ask("Who turned on the TV?")["value"] == GRACE


def test_the_timeline_draws_and_filters_the_day(page, grace, eileen):
    go_to(page, "Timeline")
    lanes = page.locator(".lane:not(.axis)")
    expect(page.get_by_role("button", name=f"{GRACE} in the living room").first).to_be_visible()
    expect(lanes.last).to_have_text("TV")
    page.get_by_label("Person").select_option(label=EILEEN)
    expect(lanes).to_have_text([EILEEN])
    press(page, "The day after")
    expect(page.get_by_text("Nothing to show")).to_be_visible()


def test_imported_names_stay_text_and_facts_and_relations_are_edited(page, home, grace, eileen):
    go_to(page, "People")
    card = f"BEGIN:VCARD\nVERSION:4.0\nFN:{MARKUP}\nEND:VCARD\n"
    page.get_by_label("Import files").set_input_files(upload("<b>phone.vcf", card.encode()))
    expect(page.get_by_text("<b>phone.vcf: 1 person.")).to_be_visible()
    press(page, "Done")
    open_person(page, MARKUP)

    open_person(page, GRACE)
    press(page, "Add a fact")
    page.get_by_label("Value").fill("the ninth")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("is not a date")
    page.get_by_label("Value").fill("9 Dec 1976")
    press(page, "Save")
    expect(page.get_by_text("9 December 1976")).to_be_visible()
    press(page, "Add a relation")
    page.get_by_label("Who").select_option(label=EILEEN)
    page.get_by_label("Is their").select_option("sister")
    press(page, "Save")
    expect(page.get_by_role("link", name=EILEEN)).to_be_visible()
    assert home.probe.ask("Who is my sister?", speaker=GRACE)["people"] == [EILEEN]
    press(page, f"Remove {EILEEN} as sister")
    expect(page.get_by_role("link", name=EILEEN)).to_be_hidden()


def test_each_view_fits_a_phone_and_names_its_controls(page, grace, eileen):
    for view in VIEWS:
        go_to(page, view)
        assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"), view
        page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth > 0)")
        assert not UNNAMED_CONTROL.findall(page.locator("body").aria_snapshot()), view


def test_opting_out_and_pausing(page, home, eileen):
    open_person(page, EILEEN)
    press(page, "Opt out")
    expect(page.get_by_text("Opted out of tracking")).to_be_visible()
    home.film_until("kitchen", EILEEN, "someone")
    go_to(page, "Now")
    press(page, "Pause the kitchen camera")
    expect(page.get_by_role("heading", name="Paused")).to_be_visible()
    assert home.probe.ask("Who is in the kitchen?")["certainty"] == "unknown"


def test_exporting_and_forgetting(page, home, grace):
    go_to(page, "Privacy")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert download.value.path().read_bytes().startswith(b"PK")
    assert home.files_holding(GRACE)
    open_person(page, GRACE)
    press(page, "Forget")
    press(page, "Forget for good")
    expect(page.get_by_role("heading", level=1)).to_have_text("People")
    expect(page.get_by_role("main")).not_to_contain_text("Grace")
    expect(ask(page, "Who turned on the TV?")).not_to_contain_text("Grace")
    assert home.files_holding("Hopper") == []


def test_after_logging_out_only_the_password_lets_one_back_in(page, home):
    go_to(page, "Privacy")
    press(page, "Log out")
    expect(page.get_by_role("heading", name="Welcome home")).to_be_visible()
    page.goto(f"{home.url}/#/people")
    page.get_by_label("Password", exact=True).fill("not the password")
    press(page, "Log in")
    expect(page.get_by_role("alert")).to_have_text("That is not the password.")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    press(page, "Log in")
    go_to(page, "Now")
