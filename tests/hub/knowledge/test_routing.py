import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.knowledge.routing import is_settled, needs_knowledge
from hub.knowledge.words import mentions, stems
from models.vqa import Candidate


@pytest.mark.parametrize(
    "question",
    [
        "What breed is that dog?",
        "Which baby animal usually lives there?",
        "what's this tool for",
        "WHY ARE ITS LEAVES YELLOW?",
        "Which country does this dish come from?",
        "How many calories are in that?",
        "Can you tell me the species of this plant?",
        "What is the boiling point of the liquid in the pan?",
    ],
)
def test_knowledge_questions_take_the_path(question):
    assert needs_knowledge(question)


@pytest.mark.parametrize(
    "question",
    [
        "What colour is the sofa?",
        "Is the door made of glass?",
        "What’s on the table?",
        "What is the person holding?",
        "How many mugs can you see?",
        "What animal is that?",
        "What does the label say?",
        "",
    ],
)
def test_questions_that_looking_settles_do_not(question):
    assert not needs_knowledge(question)


@pytest.mark.parametrize(
    "question",
    [
        "Who painted this?",
        "What is this man's name?",
        "Name the woman on the left",
        "What is the name of the dog?",
        "What is that woman called?",
        "Which actor is this?",
        "What is the name of this famous singer?",
        "What would this celebrity's last name be?",
        "Which president appears on that note?",
        "Can you identify the driver?",
    ],
)
def test_the_generative_model_is_never_asked_for_a_name(question):
    assert not needs_knowledge(question)


def test_a_choice_is_settled_once_the_vqa_model_picks_an_option():
    assert is_settled("Is it light or dark outside?", Candidate("dark", 0.5))
    assert not is_settled("Is it light or dark outside?", Candidate("yes", 0.5))
    assert not is_settled("What kind of dog is that?", Candidate("dog", 0.5))


def test_forms_of_an_answer_have_the_same_stems():
    assert stems("Two dogs") == stems("the 2 dog") != stems("2 hot dogs")


@given(st.text(max_size=40))
def test_any_text_with_a_word_mentions_itself(text):
    assert mentions(text, text) == bool(stems(text))
