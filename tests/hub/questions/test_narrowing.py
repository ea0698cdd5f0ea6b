"""Words that say who may be the answer, or when: dropping any of them would name the wrong person."""

import pytest

from bench.wording.household import NOW, card

ROSE, WILL, MARK, JONAH = "Rose Okafor", "Will Okafor", "Mark Adeyemi", "Jonah Okafor"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Who apart from me has used the coffee machine?", MARK),
        ("Who other than Zoë and Mark is in the den?", "José Álvarez"),
        ("Who other than the kids was in the kitchen today?", ROSE),
        ("Did anyone but Will turn on the projector?", "no"),
        ("How many times did someone other than Rose use the coffee machine?", "1"),
        ("Which adult was in the kitchen today?", ROSE),
        ("Which child was in the kitchen today?", JONAH),
        ("Which woman is in the den?", "Zoë Dubois"),
        ("Which man used the coffee machine?", MARK),
        ("Which of the kids opened the back door?", JONAH),
        ("Which of the kids used the coffee machine?", None),
        ("Which lawyer turned on the projector?", None),
        ("Which guest opened the back door?", None),
        ("Who is married to an engineer?", ROSE),
        ("Who is a pilot or a lawyer?", f"José Álvarez, {MARK}"),
        ("Which Sam is older?", "Sam Carter"),
        ("Who is alone?", "May Okafor"),
        ("Is May on her own?", "yes"),
        ("Is Mark all by himself?", "no"),
        ("Do I know a lawyer?", "yes"),
        ("How old is Sam the baker?", "52"),
    ],
)
def test_who_may_be_the_answer(home, text, value):
    assert home.ask(text).value == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Who used the coffee machine before me?", MARK),
        ("Who used the coffee machine after Mark did?", ROSE),
        ("Who turned off the coffee machine after Mark turned it on?", MARK),
        ("Who turned on the projector before Rose turned it off?", WILL),
        ("Who turned on the projector before Will turned it off?", None),
        ("Who was in the den before Rose turned the projector off?", WILL),
        ("Who was in the kitchen when May opened the back door?", None),
        ("Who left the den last?", ROSE),
        ("Who left the kitchen?", JONAH),
        ("Who just walked in?", f"Zoë Dubois, {MARK}, José Álvarez"),
        ("Who is left in the office?", "May Okafor"),
        ("Who came into the den after 8 last night?", ROSE),
        ("Which came on first, the desk lamp or the reading lamp?", "desk lamp"),
        ("Who spent the most time in the den today?", f"José Álvarez, {MARK}, Zoë Dubois"),
    ],
)
def test_the_order_of_things(home, text, value):
    assert home.ask(text).value == value


@pytest.mark.parametrize(
    "text",
    [
        "Who refused to turn off the projector?",
        "Who heard the garage door open?",
        "Who nearly turned on the projector?",
        "Who uses the coffee machine the least?",
        "Who was second to use the coffee machine?",
        "Who turned on the projector and who turned it off?",
        "Who turned on the desk lamp and the projector?",
        "Who is watching the projector?",
        "Who is in the kitchen and the den?",
        "Who is upstairs?",
        "Is Mark outside?",
        "Who is in the den tomorrow?",
        "Who is looking at Mark?",
        "Who was in the den all evening?",
        "Who used to work at Mercy Clinic?",
        "Who no longer works at Mercy Clinic?",
        "Who wants to be a pilot?",
        "Who teaches French?",
        "Who sued a lawyer?",
        "Who is ten years younger than Mark?",
        "Who was born in the same year as Mark?",
        "Who was born outside Boston?",
        "Who made coffee on Saturday and today?",
        "Who used the coffee machine other than today?",
        "Who turned on everything except the desk lamp?",
        "Who turned the projector on remotely?",
        "Who went from the den to the kitchen?",
        "Was the stranger Will?",
        "What is after the optician?",
        "What happened while I was asleep?",
    ],
)
def test_a_question_is_not_answered_as_a_simpler_one(home, text):
    answer = home.ask(text)
    assert (answer.value, answer.people) == (None, [])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Has the desk lamp been on for more than an hour?", "no"),
        ("Has the desk lamp been on for more than half an hour?", "yes"),
        ("Has the desk lamp been on for the last two hours?", "no"),
        ("Has the projector been on for more than an hour?", "no"),
        ("Was the projector on for at least an hour yesterday?", "yes"),
        ("Has the fan been on for more than a week?", None),
        ("Did the projector come on over an hour ago?", "yes"),
        ("Did the coffee machine run more than once today?", "yes"),
        ("Was the back door opened twice today?", "no"),
        ("Has May been in the office for more than an hour?", "yes"),
        ("Is the swimming lesson longer than an hour?", "no"),
        ("Is Will more than 40 years old?", "yes"),
        ("Was the fan on all night?", "yes"),
        ("Was the fan on all day on Sunday?", "yes"),
        ("Was the garage door open the whole night?", "no"),
        ("Has the back door been closed all day?", "no"),
        ("Has Mark been in the den all day?", "no"),
        ("Has anyone been in the kitchen all day?", "yes"),
        ("Am I free all day on Thursday?", "yes"),
    ],
)
def test_a_measure_is_held_against_a_bound(home, text, value):
    assert home.ask(text).value == value


def test_all_night_need_not_last_from_dusk(home):
    answer = home.ask("Was the radio on all night?")
    assert (answer.value, answer.certainty) == ("yes", "certain")
    answer = home.ask("Has May been in the office all afternoon?", at=NOW + 3600)
    assert (answer.value, answer.certainty) == ("yes", "possible")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("The garage door isn't open, is it?", "no"),
        ("Mark isn't a lawyer, is he?", "yes"),
        ("Is Mark not in the den?", "yes"),
        ("Will turned on the projector, right?", "yes"),
        ("Is Mark with Zoë?", "yes"),
        ("Was Will with Rose yesterday?", "no"),
        ("Is Will or Mark in the den?", "yes"),
        ("Are the desk lamp and the radio on?", "no"),
        ("Is the radio or the fan on?", "yes"),
        ("Were all the doors closed last night?", "no"),
        ("Which doors were open last night?", "garage door"),
        ("Did anything happen in the garage today?", "yes"),
        ("Did Will turn anything on in the kitchen?", "no"),
        ("Who's been at the coffee machine?", ROSE),
        ("Who's been at the back door?", f"{ROSE}, {JONAH}"),
        ("who opend the bak door", JONAH),
    ],
)
def test_everyday_turns_of_phrase(home, text, value):
    assert home.ask(text).value == value


@pytest.mark.parametrize(
    ("first", "then", "value"),
    [
        ("Who used the coffee machine?", "Who else?", MARK),
        ("Who used the coffee machine?", "And before her?", MARK),
        ("When did the coffee machine come on?", "And before that?", "2026-11-02T07:02:05-05:00"),
        ("Who turned off the projector?", "Who turned it on before she turned it off?", WILL),
        ("Who opened the back door?", "And closed it?", JONAH),
        ("Who opened the back door?", "No, the garage door", "stranger"),
        ("Is the fan on?", "Was it on all night?", "yes"),
        ("Where is Mark?", "Who else is there?", "Zoë Dubois, José Álvarez"),
    ],
)
def test_follow_ups_that_narrow(home, first, then, value):
    home.ask(first, conversation=then)
    assert home.ask(then).value == value


def test_a_speaker_known_by_first_name_has_a_room(home):
    assert home.ask("Who is here?", speaker="may").value == "May Okafor"


def test_only_a_spelling_of_the_same_sound_is_the_same_name(own_home):
    names = ("Sara Lund", "Carly Lund", "Marc Lund", "Nicholas Lund")
    own_home.importing.upload("more.vcf", "".join(card(name, "F 20000101 Oslo|||") for name in names).encode())
    ages = {
        name: own_home.ask(f"How old is {name}?").value for name in ("Sarah", "Nikolas", "Zara", "Charlie", "Marck")
    }
    assert ages == {"Sarah": "26", "Nikolas": "26", "Zara": None, "Charlie": None, "Marck": None}
