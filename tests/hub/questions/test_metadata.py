from hypothesis import given
from hypothesis import strategies as st

from hub.questions.metadata import FACTS, Metadata, Subject, places_in

ANA = Subject(("Ana Árbenz", "my sister"), (0, 0, 100, 50), {"spouse": ["Bo Li"], "birthday": ["1984-03-14"]})
BO = Subject(("Bo Li",), (150, -5, 260, 100), {"spouse": ["Ana Árbenz", "Cy Old"], "phone": ["555"]})


def test_each_person_has_a_placeholder_a_box_and_the_facts_that_the_model_knows():
    assert Metadata([ANA, BO, Subject()], ["spouse", "birthday"], 200, 100).parts == [
        "person1 at 0 0 50 50, spouse person2, birthday 1984;",
        "person2 at 74 0 99 99, spouse person1 and person4;",
        "person3;",
    ]


def test_names_are_hidden_however_they_are_typed_and_restored_in_full():
    metadata = Metadata([ANA, BO], FACTS, 200, 100)
    assert (
        metadata.hide_names("Is ANA  ARBENZ's hat on Bo Li, or on Bo Lin?")
        == "is person1's hat on person2, or on bo lin?"
    )
    assert metadata.hide_names("Is my sister tall?") == "is person1 tall?"
    assert metadata.restore_names("person3, person1 and person9") == "Cy Old, Ana Árbenz and person9"
    assert places_in("person2, person10 and a person 3") == [1, 9]


@given(st.text(min_size=1).filter(lambda name: any(map(str.isalpha, name))))
def test_any_name_stays_text(name):
    assert Metadata([Subject((name,))], FACTS, 1, 1).hide_names(f"({name})").strip("( )") == "person1"
