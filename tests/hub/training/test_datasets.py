import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.errors import HubError
from hub.training.datasets import read_examples
from hub.training.datasets.files import Document

ROW = {"image": "a.jpg", "question": "How many?", "answer": 2}
ANNOTATION = {
    "question_id": 70,
    "image_id": 7,
    "question_type": "one",
    "answer_type": "other",
    "answers": [{"answer": "bus", "answer_id": 1}, {"answer": "coach", "answer_id": 2}],
}
ENTRY = {
    "imgPath": "a.jpg",
    "NamedEntities": ["Ada Vik", "Bo Li"],
    "Qids": ["Q1", "Q2"],
    "Questions": ["Who is on the left?", "How many actors are there?", "Who founded her party?"],
    "Answers": ["Ada Vik", 1, "Cy Old"],
    "Type of Question": [["spatial", "1-hop"], ["Counting"], ["multi-hop"]],
    "split": [1, 3, 1, 1, 2],
}


@pytest.fixture
def write(tmp_path):
    def write(name, content=""):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content, indent=1)).encode())
        return tmp_path / name

    write("a.jpg"), write("val2014/COCO_val2014_000000000007.jpg")
    write("KGfacts/KGfacts-CloseWorld.csv", "Q1,place of birth,Cork, Ireland\r\n\r\nQ1,spouse,Q2\nQ2,height,2\n")
    return write


def refusal(path):
    with pytest.raises(HubError) as caught:
        read_examples(path)
    return str(caught.value)


def line_with(text, path):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def test_own_questions_as_people_save_them(write):
    people = [{"name": "Bo", "box": [50, 0, 60, 9], "facts": {"Alma Mater": "MIT"}}, {"Box": [1.2, 0, 8.7, 9]}]
    rows = json.dumps(ROW), "", json.dumps(ROW | {"answer": True, "kind": "mine", "people": people, "id": 3})
    first, second = read_examples(write("Mine.JSONL", "\ufeff" + "\r\n".join(rows)))
    assert (first.question, first.answers, first.image.name) == ("How many?", ("2",), "a.jpg")
    assert (second.answers, second.kinds) == (("yes",), ("mine",))
    assert [(one.names, one.facts) for one in second.people] == [((), {}), (("Bo",), {"alma_mater": ["MIT"]})]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"image": "a.jpg",', "Invalid JSON"),
        ("[" * 5000, "Invalid JSON"),
        ("[]", "should be an object"),
        (json.dumps(ROW | {"question": " "}), "question: "),
        (json.dumps(ROW | {"answer": []}), "answer: "),
        (json.dumps({"image": "a.jpg", "question": "Why?"}), "answers: Field required"),
        (json.dumps(ROW | {"image": "b.jpg"}), "no image .*b.jpg"),
        (json.dumps(ROW | {"image": "b" * 900}), "no image"),
        (json.dumps(ROW | {"image": "b\0"}), "no image"),
        (json.dumps(ROW | {"people": [{"facts": {"job": "vet"}}]}), 'no "job"; use .*occupation'),
        (json.dumps(ROW | {"people": [{"box": [9, 9, 5, 5]}]}), "box: give the left"),
        (json.dumps(ROW | {"People": [{"box": [0.1, 0.1, 0.9, 0.9]}]}), "box: give the left"),
        (json.dumps(ROW | {"people": [{"fact": {}}]}), "fact: Extra inputs"),
    ],
)
def test_a_malformed_line_is_named(write, line, cause):
    path = write("mine.jsonl", f"{json.dumps(ROW)}\n\n{line}\n")
    assert re.search(rf"mine.jsonl, line 3, column \d+: .*{cause}", refusal(path))


def test_empty_unknown_and_wrongly_encoded_files_are_refused(write):
    assert "holds no questions" in refusal(write("mine.jsonl", "\n"))
    assert "no data set that I know" in refusal(write("mine.csv"))
    (path := write("mine.jsonl")).write_bytes("\n{'é'}".encode("latin-1"))
    assert "mine.jsonl, line 2: this is not UTF-8" in refusal(path)


@pytest.mark.parametrize(("prefix", "categories", "kind"), [("v2_", None, "other"), ("", {"one": "Cars"}, "Cars")])
def test_vqa_v2_and_ok_vqa_open_from_either_file(write, prefix, categories, kind):
    questions = {"questions": [{"question_id": 70, "image_id": 7, "question": "What is it?"}]}
    for path in (
        write(f"{prefix}OpenEnded_mscoco_val2014_questions.json", questions),
        write(f"{prefix}mscoco_val2014_annotations.json", {"annotations": [ANNOTATION], "question_types": categories}),
    ):
        (one,) = read_examples(path)
        assert (one.question, one.answers, one.kinds) == ("What is it?", ("bus", "coach"), (kind,))


@pytest.mark.parametrize(
    ("change", "cause", "lines_before"),
    [({"image_id": "eight"}, "image_id: ", 0), ({"question_id": 888}, "has no question 888", 1)],
)
def test_a_malformed_annotation_is_named(write, change, cause, lines_before):
    write("OpenEnded_mscoco_val2014_questions.json", {"questions": [{"question_id": 70, "question": "What?"}]})
    path = write("mscoco_val2014_annotations.json", {"annotations": [ANNOTATION, ANNOTATION | change]})
    line = line_with(str(*change.values()), path) - lines_before
    assert re.search(rf"annotations.json, line {line}, .*{cause}", refusal(path))


def test_kvqa_has_its_own_split_and_the_closed_world_facts(write):
    path = write("dataset.json", {"1": ENTRY, "2": ENTRY | {"split": [2]}, "3": ENTRY | {"split": [3]}})
    spatial, counting = read_examples(path)
    assert (spatial.kinds, counting.kinds, counting.answers) == (("spatial", "1-hop"), ("counting",), ("1",))
    assert [one.facts for one in spatial.people] == [{"birthplace": ["Cork, Ireland"], "spouse": ["Bo Li"]}, {}]
    assert len(read_examples(path, for_test=True)) == 2


def test_malformed_kvqa_is_named(write):
    path = write("dataset.json", {"1": ENTRY, "bad": ENTRY | {"Answers": ["one"]}})
    assert re.search(rf"dataset.json, line {line_with('bad', path)}, .*differ in length", refusal(path))
    write("KGfacts/KGfacts-CloseWorld.csv", "Q1,sex,male\nQ1;sex;male\n")
    assert "CloseWorld.csv, line 2: expected" in refusal(write("dataset.json", {"1": ENTRY}))


@given(
    st.dictionaries(st.text(), st.lists(st.text(), min_size=1), min_size=1), st.sampled_from([None, 0, 3]), st.data()
)
def test_a_fault_points_at_its_value(content, indent, data):
    key = data.draw(st.sampled_from(list(content)))
    index = data.draw(st.integers(0, len(content[key]) - 1))
    text = json.dumps(content, indent=indent)
    line, column = map(int, re.findall(r"\d+", str(Document("f", text).fault([key, index], ""))))
    assert text.split("\n")[line - 1][column - 1 :].startswith(json.dumps(content[key][index]))
