import json

import pytest

from hub.errors import HubError
from hub.knowledge import wikidata
from hub.knowledge.index import Entry
from hub.knowledge.service import Knowledge
from hub.knowledge.settings import KnowledgeSettings
from hub.knowledge.store import KnowledgeBase
from models.knowledge.matcher import Matcher
from tests.coco import photo

NAME, ABOUT = "crêpe", "thin pancake, often sweet"
ENTITY = {"labels": {"de": {"value": "Eierkuchen"}, "en": {"value": NAME}}, "descriptions": {"en": {"value": ABOUT}}}
BINDING = {"itemLabel": {"type": "literal", "value": NAME}, "itemDescription": {"value": ABOUT}}
EXPORTS = {
    "csv": f'item,itemLabel,itemDescription\nQ1,{NAME},"{ABOUT}"\nQ2,Q2,no label\nQ3,no description,\n',
    "spreadsheet": f"\ufeffLABEL; Description\r\n;\r\n{NAME}; {ABOUT};\r\n\r\n",
    "tsv": f'?itemLabel\t?itemDescription\n"{NAME}"@en\t"{ABOUT}"@en\n',
    "json": json.dumps([{"itemLabel": NAME, "itemDescription": ABOUT}] * 2),
    "sparql json": json.dumps({"head": {}, "results": {"bindings": [BINDING]}}, indent=1),
    "entity": json.dumps({"entities": {"Q1": ENTITY}}),
    "dump": f"[\n{json.dumps(ENTITY)},\n{json.dumps({'labels': {'de': {'value': 'nur deutsch'}}})}\n]",
    "line separator": f'label,description\n{NAME}\u2028,"{ABOUT}"\n',
    "json lines": f"{json.dumps(ENTITY)}\n\n{json.dumps(ENTITY)}\n",
}


@pytest.mark.parametrize("export", EXPORTS)
def test_each_export_gives_the_same_entry(tmp_path, export):
    (tmp_path / "items").write_bytes(EXPORTS[export].encode())
    assert wikidata.read_entries(tmp_path / "items") == [Entry(NAME, ABOUT, "Wikidata")]


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2", b"[1]", b"{", b"[" * 9000, b"\xff\xfe", b'{"entities": 1}'])
def test_anything_else_is_refused_by_name(tmp_path, content):
    (tmp_path / "items").write_bytes(content)
    with pytest.raises(HubError, match="items"):
        wikidata.read_entries(tmp_path / "items")


def test_too_many_entries_are_refused_before_any_work(base):
    with pytest.raises(HubError, match="limit"):
        wikidata.new_entries(base, [Entry(str(number), "thing") for number in range(wikidata.MOST_ENTRIES + 1)])


def test_a_running_hub_retrieves_what_another_process_imports(library, ask, base, tmp_path):
    query = library.get(Matcher).embed_image(photo("giraffe"))[None]
    assert {match.entry.source for match in base.entries(query, 5)} == {"WordNet"}
    entries = [Entry("Masai giraffe", "subspecies of giraffe", "Wikidata"), Entry(NAME, ABOUT, "Wikidata")]
    wikidata.index(library, KnowledgeBase(tmp_path), entries, lambda count: None)
    assert [match.entry for match in base.entries(query, 5) if match.entry in entries] == entries[:1]
    assert "Wikidata" in [item.source for item in ask(photo("giraffe"), "Which subspecies does it belong to?").evidence]
    assert wikidata.new_entries(base, entries) == []
    assert base.clear_entries() == 2
    assert base.imported().entries == []


def test_a_damaged_file_is_explained_and_stops_no_other_question(library, base, tmp_path):
    (tmp_path / "knowledge.db").write_bytes(b"not a database" * 100)
    with pytest.raises(HubError, match="backup"):
        base.things()
    assert Knowledge(library, tmp_path, KnowledgeSettings()).things() == []
