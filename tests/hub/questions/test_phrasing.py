"""Turns of phrase that look like another question than the one they ask."""

import pytest

from bench.wording.household import at
from kg_store.history.changes import Change


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Could it have been Will who put the projector on?", "yes"),
        ("Might it have been Mark that switched on the projector?", "no"),
        ("Does Zoë work where I work?", "yes"),
        ("Was José born where I was born?", "no"),
        ("Does Zoë do what I do?", "yes"),
        ("Was Jonah the last one in the kitchen?", "yes"),
        ("Was Mark the last one in the kitchen?", "no"),
        ("Is May the youngest?", "yes"),
        ("Is Zoë's company big?", None),
        ("Does Mark enjoy his job?", None),
    ],
)
def test_a_yes_or_no_question_gets_no_name_or_fact(home, text, value):
    answer = home.ask(text)
    assert (answer.value, answer.people) == (value, [])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Did you see who turned on the projector?", "Will Okafor"),
        ("Does anyone know who turned on the projector?", "Will Okafor"),
        ("Do we know where Mark was born?", "Lagos"),
        ("Is there a phone number for Mark?", "+1 617 555 0142"),
        ("May is where?", "office"),
        ("Will is how old?", "45"),
    ],
)
def test_what_only_opens_like_a_yes_or_no_question(home, text, value):
    assert home.ask(text).value == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Who does José work for?", "Skyway"),
        ("Who employs José?", "Skyway"),
        ("Who works where I work?", "Zoë Dubois"),
        ("Who is keeping Zoë company?", "Mark Adeyemi, José Álvarez"),
        ("Who founded José's company?", None),
    ],
)
def test_who_is_an_organisation_only_as_an_employer(home, text, value):
    assert set(str(home.ask(text).value).split(", ")) == set(str(value).split(", "))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Who can you see in the office?", "May Okafor"),
        ("Which one speaks Yoruba?", "Mark Adeyemi"),
        ("Which one is the oldest?", "José Álvarez"),
        ("Who is Zoë sitting beside?", "Mark Adeyemi"),
        ("Who is Mark to the right of?", "Zoë Dubois"),
        ("Who is the man on the right standing next to?", "Mark Adeyemi"),
        ("Who here was born in the eighties?", "Mark Adeyemi"),
        ("Who here was born in the late 1970s?", "José Álvarez"),
        ("Who here was born in the 60s?", "nobody"),
        ("Who here is in their forties?", "José Álvarez"),
        ("Who here was born in the spring?", None),
    ],
)
def test_choosing_among_the_people_in_view(home, text, value):
    assert home.ask(text, room="den").value == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Who was last to use the projector?", "Rose Okafor"),
        ("Who switched on the lamp on the desk?", "May Okafor"),
        ("Who turned on the thing in the den at 8 last night?", "Will Okafor"),
        ("Is the fan whirring?", "yes"),
        ("Is the radio blaring?", "no"),
        ("When did the desk lamp kick in?", "2026-11-02T14:00:05-05:00"),
        ("Until what time was the projector on?", "2026-11-01T22:00:05-05:00"),
        ("Is the fan rattling?", None),
        ("Who kicked the back door?", None),
    ],
)
def test_ways_to_speak_of_devices(home, text, value):
    assert home.ask(text).value == value


def test_the_last_user_of_a_device_that_went_off_alone_is_who_started_it(own_home):
    change = Change(device="desk lamp", room="office", state="off", previous="on", at=at("11-02 14:50"), cause="remote")
    own_home.graph.history.add_change(change)
    assert own_home.ask("Who last used the desk lamp?").value == "May Okafor"


@pytest.mark.parametrize(
    "text",
    [
        "Who tried to open the back door?",
        "Who knocked on the back door?",
        "Who is going to use the projector?",
        "Who asked Will to turn on the projector?",
        "Who turned the projector up?",
        "Who taught Mark Yoruba?",
        "Where does Mark want to work?",
        "When did Mark start at his firm?",
        "How long has Zoë worked at Mercy Clinic?",
        "How many pancakes were made today?",
    ],
)
def test_what_is_not_on_record_is_not_answered_with_what_is(home, text):
    answer = home.ask(text)
    assert (answer.value, answer.people) == (None, [])


@pytest.mark.parametrize(
    ("first", "then", "value"),
    [
        ("Where does Zoë work?", "Doing what?", "Pharmacist"),
        ("What does Zoë do?", "Same question for Mark", "Lawyer"),
        ("Who are my kids?", "Which one is older?", "Jonah Okafor"),
        ("Who is in the office?", "Is the light on in there?", "yes"),
    ],
)
def test_follow_ups_that_leave_out_the_subject(home, first, then, value):
    home.ask(first, conversation=then)
    assert home.ask(then).value == value
