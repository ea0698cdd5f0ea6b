from datetime import date

import pytest

from kg_store.errors import StoreError
from kg_store.graph import Graph
from kg_store.values import PartialDate
from tests.kg_store.household import card, id_of, load, load_samples, relatives


@pytest.mark.parametrize("enrol_first", [True, False])
def test_the_same_name_is_the_same_person_whichever_came_first(graph, enrol_first):
    steps = [
        lambda: graph.people.ensure("  ZOE   sorli "),
        lambda: load(graph, "a.vcf", card("Zoë Sørli", "BDAY:20160229")),
    ]
    for step in steps if enrol_first else reversed(steps):
        step()
    [person] = graph.people.all()
    assert (person.name, str(person.birthday)) == ("Zoë Sørli", "2016-02-29")


def test_marks_that_make_another_letter_make_another_name(graph):
    assert graph.people.ensure("रीना").id != graph.people.ensure("राना").id


def test_conflicting_birthdays_make_namesakes_and_a_yearless_one_does_not(graph):
    load(graph, "a.vcf", card("Jo Reed", "BDAY:19500101"))
    load(graph, "b.vcf", card("Jo Reed", "BDAY:--0101"))
    assert len(graph.people.all()) == 1
    load(graph, "c.vcf", card("Jo Reed", "BDAY:19800505"))
    assert len(graph.people.all()) == 2
    assert graph.people.find("Jo Reed") is None
    with pytest.raises(StoreError, match="2 people are called"):
        graph.people.ensure("Jo Reed")
    report = load(graph, "d.vcf", card("Jo Reed", "TITLE:Baker") + card("Al Fry", "RELATED;TYPE=spouse:Jo Reed"))
    assert "add a birthday" in report.problems[0]
    assert graph.people.having("occupation", "baker") == relatives(graph, "Al Fry", "spouse") == []


def test_a_new_namesake_does_not_take_over_someone_known(graph):
    elder = card("Jo Reed", "BDAY:19500101")
    load(graph, "a.vcf", elder)
    known = id_of(graph, "Jo Reed")
    load(graph, "a.vcf", card("Jo Reed", "BDAY:19800505") + elder)
    assert graph.people.get(known).birthday.year == 1950
    assert not load(graph, "a.vcf", elder + card("Jo Reed", "BDAY:19800505")).changed


def test_a_card_that_is_renamed_keeps_its_person(graph):
    uid = "UID:0b9e7d54-8c2a-4f7e"
    load(graph, "a.vcf", card("Jo Reed", uid))
    person = graph.people.ensure("Jo Reed").id
    load(graph, "a.vcf", card("Jo Marsh", uid))
    assert [(each.id, each.name) for each in graph.people.all()] == [(person, "Jo Marsh")]


def test_importing_again_changes_nothing(family):
    revision = family.revision
    assert not any(report.changed or report.problems for report in load_samples(family))
    assert family.revision == revision


def test_the_order_of_imports_does_not_matter(family, tmp_path):
    def everything(graph):
        return [(p.id, p.name, set(p.facts), graph.relations.of(p.id)) for p in graph.people.all()]

    with Graph.open(tmp_path / "other") as other:
        load_samples(other, ("profile.toml", "family.ics", "family.vcf"))
        assert everything(other) == everything(family)


def test_a_changed_source_updates_its_own_facts_only(graph):
    load(graph, "a.vcf", card("Jo Reed", "TITLE:Baker", "BDAY:19500101") + card("Al Fry") + card("Di Cole"))
    load(graph, "b.vcf", card("Jo Reed", "LANG:cy"))
    graph.people.ensure("Di Cole")
    load(graph, "a.vcf", card("Jo Reed", "TITLE:Miller", "BDAY:19500102"))
    assert [person.name for person in graph.people.all()] == ["Di Cole", "Jo Reed"]
    assert {fact for fact in graph.people.find("Jo Reed").facts if fact.field != "name"} == {
        ("occupation", "Miller", "a.vcf"),
        ("birthday", "1950-01-02", "a.vcf"),
        ("language", "Welsh", "b.vcf"),
    }


def test_edits_outlast_an_import(family):
    ada, chidi = id_of(family, "Adaeze Quill"), id_of(family, "Chidi Okoro")
    family.people.set_fact(ada, "birthday", ["18 May 1984"])
    family.people.set_fact(ada, "employer", [])
    family.people.set_fact(ada, "name", ["Ada Okoro"])
    family.relations.remove(chidi, "daughter", ada)
    load_samples(family)
    person = family.people.get(ada)
    assert (person.name, person.values("birthday"), person.values("employer")) == ("Ada Okoro", ["1984-05-18"], [])
    assert family.people.named("Adaeze Quill") == [person]
    assert relatives(family, "Ada Okoro", "parent") == []


def test_look_ups_by_value_and_by_day(family):
    assert [p.name for p in family.people.having("employer", "HARBOUR works")] == ["Adaeze Quill", "Ngozi Sørli"]
    assert [p.name for p in family.people.celebrating(date(2026, 12, 3))] == ["Bram Quill"]
    day, people = family.people.next_celebration(date(2027, 12, 4))
    assert (day, people[0].name) == (date(2028, 2, 29), "Zoë Quill")
    assert [pet.name for pet in family.people.pets()] == ["Biscuit"]


def test_another_process_s_changes_are_seen_and_a_rollback_is_not(graph):
    assert graph.people.all() == []
    with Graph.open(graph.data_dir) as other:
        other.people.ensure("Jo Reed")
    with pytest.raises(KeyError), graph.quads.changing():
        graph.people.ensure("Al Fry")
        graph.people.all()
        raise KeyError
    assert [person.name for person in graph.people.all()] == ["Jo Reed"]


@pytest.mark.parametrize("name", ["Robert'); DROP TABLE quad;--", '<b>"} UNION {', "100% _ \\ #1", "李 小龍"])
def test_names_stay_text(graph, name):
    assert graph.people.ensure(name).name == graph.people.find(name).name == name


@pytest.mark.parametrize("name", ["", " \n", "!!!", "a" * 201])
def test_unusable_names_are_refused(graph, name):
    with pytest.raises(StoreError, match="name"):
        graph.people.ensure(name)


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        *((text, "1984-05-17") for text in ("19840517", "1984/5/17", "17.5.1984", "17/05/1984", "5/17/1984")),
        *((text, "1984-05-17") for text in ("17th May 1984", "May 17, 1984", "1984-05-17T00:00:00Z")),
        *((text, "--05-17") for text in ("--0517", "1604-05-17", "0000-05-17", "17 may", "May 17")),
        ("May 1984", "1984-05"),
        ("1984", "1984"),
    ],
)
def test_dates_however_spelt(text, stored):
    assert str(PartialDate.parse(text)) == stored


@pytest.mark.parametrize(
    ("text", "cause"), [("01/02/1984", "day first"), ("1985-02-29", "not a date"), ("soon", "not a")]
)
def test_doubtful_dates_are_refused(text, cause):
    with pytest.raises(StoreError, match=cause):
        PartialDate.parse(text)


def test_a_first_name_gets_a_suggestion_and_a_fact_may_be_spelt_as_it_is_shown(graph):
    jo = graph.people.ensure("Jo Reed").id
    with pytest.raises(StoreError, match="Did you mean Jo Reed"):
        graph.people.require("jo")
    graph.people.set_fact(jo, "Alma mater", ["Bath"])
    assert graph.people.get(jo).value("alma_mater") == "Bath"
