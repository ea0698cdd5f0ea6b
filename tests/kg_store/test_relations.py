from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg_store.graph import Graph
from kg_store.kinship import KINDS
from tests.kg_store.household import card, id_of, load, relatives


def state(graph, *sentences):
    """Each is "person, relation, other"."""
    for sentence in sentences:
        person, word, other = sentence.split(", ")
        graph.relations.add(graph.people.ensure(person).id, word, graph.people.ensure(other).id)


@pytest.mark.parametrize(
    ("name", "word", "expected"),
    [
        ("Bram Quill", "wife", ["Adaeze Quill"]),
        ("Bram Quill", "husband", []),
        ("Bram Quill", "partner", ["Adaeze Quill"]),
        ("Adaeze Quill", "Sisters", ["Ngozi Sørli"]),
        ("Adaeze Quill", "brother", []),
        ("Zoë Quill", "grandpa", ["Chidi Okoro"]),
        ("Zoë Quill", "aunt", ["Ngozi Sørli"]),
        ("Ngozi Sørli", "niece", ["Zoë Quill"]),
        ("Bram Quill", "father in law", ["Chidi Okoro"]),
        ("Chidi Okoro", "son-in-law", ["Bram Quill"]),
        ("Bram Quill", "sisters-in-law", ["Ngozi Sørli"]),
        ("Zoë Quill", "aunt or uncle", ["Ngozi Sørli", "Piet Sørli"]),
        ("Adaeze Quill", "co-worker", ["Ngozi Sørli"]),
        ("Imogen Hale", "employee", ["Adaeze Quill"]),
        ("Zoë Quill", "dog", ["Biscuit"]),
        ("Zoë Quill", "cat", []),
        ("Zoë Quill", "dentist", []),
    ],
)
def test_inverse_and_chained_relations(family, name, word, expected):
    assert relatives(family, name, word) == expected


def test_between_names_the_closest_first_and_the_way(family):
    ada, ngozi = id_of(family, "Adaeze Quill"), id_of(family, "Ngozi Sørli")
    sister, colleague = family.relations.between(ada, ngozi)
    assert (sister.word, sister.source, colleague.word) == ("sister", "inferred", "colleague")


def test_a_parent_s_spouse_is_at_most_probably_a_parent(graph):
    state(graph, "Kit Moss, mother, Una Moss", "Una Moss, husband, Rex Moss")
    assert (relatives(graph, "Kit Moss", "father"), relatives(graph, "Rex Moss", "child")) == (
        ["Rex Moss?"],
        ["Kit Moss?"],
    )
    state(graph, "Kit Moss, father, Ian Dunn")
    assert (relatives(graph, "Kit Moss", "father"), relatives(graph, "Rex Moss", "child")) == (["Ian Dunn"], [])


@pytest.mark.parametrize(
    "more",
    [["Una Moss, husband, Rex Other"], ["Una Moss, husband, Rex Moss", "Kit Moss, stepfather, Rex Moss"]],
)
def test_a_stepfather_is_no_father(graph, more):
    state(graph, "Kit Moss, mother, Una Moss", *more)
    assert relatives(graph, "Kit Moss", "father") == []


def test_the_half_siblings_of_one_person_are_not_siblings(graph):
    state(graph, "Mid A, mother, Ma A", "Mid A, father, Pa B", "One C, mother, Ma A", "Two D, father, Pa B")
    assert relatives(graph, "Mid A", "sibling") == ["One C", "Two D"]
    assert relatives(graph, "One C", "sibling") == ["Mid A"]
    assert relatives(graph, "One C", "father") == []


def test_an_inferred_relation_can_be_denied(family):
    family.relations.remove(id_of(family, "Adaeze Quill"), "colleague", id_of(family, "Ngozi Sørli"))
    assert relatives(family, "Adaeze Quill", "colleague") == relatives(family, "Ngozi Sørli", "colleague") == []


def test_of_two_siblings_of_unknown_gender_neither_is_the_sister(graph):
    state(graph, "Kit Moss, sibling, Sam Moss", "Kit Moss, sibling, Alex Moss")
    assert relatives(graph, "Kit Moss", "sister") == []


def test_freelancers_are_not_colleagues(graph):
    load(graph, "a.vcf", card("Jo Reed", "ORG:Self-employed") + card("Al Fry", "ORG:Self-employed"))
    assert relatives(graph, "Jo Reed", "colleague") == []


def test_a_first_name_on_two_cards_is_two_people_unless_it_is_family(graph):
    content = "".join(card(name, "RELATED;TYPE=spouse:Maria") for name in ("Jo Reed", "Al Fry", "Di Cole"))
    load(graph, "a.vcf", content + card("Maria Cole"))
    assert relatives(graph, "Di Cole", "spouse") == ["Maria Cole"]
    assert len({graph.relations.relatives(id_of(graph, name), "spouse")[0].id for name in ("Jo Reed", "Al Fry")}) == 2
    assert not load(graph, "a.vcf", content + card("Maria Cole")).changed


_PERSON = st.sampled_from([f"P{number} Moss" for number in range(6)])


@settings(max_examples=25)
@given(st.lists(st.tuples(_PERSON, st.sampled_from(["parent", "spouse", "sibling"]), _PERSON), max_size=8))
def test_even_in_a_nonsensical_family_nobody_is_their_own_relative_and_close_relations_hold_both_ways(stated):
    with Graph.rehearsal(Path("absent")) as graph:
        state(graph, *(", ".join(each) for each in stated if each[0] != each[2]))
        for person in graph.people.all():
            for relative in graph.relations.of(person.id):
                assert relative.id != person.id
                if relative.certain and relative.kind in ("parent", "child", "sibling", "spouse"):
                    kinds = [back.kind for back in graph.relations.between(relative.id, person.id)]
                    assert KINDS[relative.kind].inverse in kinds
