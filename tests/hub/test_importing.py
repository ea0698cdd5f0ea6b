"""Importing with real face models, and the commands that manage the graph."""

import base64
import os

import pytest
import rdflib
from typer import Typer
from typer.testing import CliRunner

from hub.cli import graph as commands
from hub.cli import people
from hub.cli.importing import import_files
from hub.errors import HubError
from hub.importing import Importing
from hub.perception.settings import PerceptionSettings
from kg_store.database import Database
from kg_store.errors import StorageError
from kg_store.graph import Graph
from tests.kg_store.household import SAMPLES, ZONE, card, picture, regions, stored_bytes


@pytest.fixture
def graph(tmp_path):
    with Graph.open(tmp_path / "data") as opened:
        yield opened


@pytest.fixture
def importing(graph, library):
    return Importing(graph, library, PerceptionSettings())


@pytest.fixture
def kinsight(tmp_path):
    (config := tmp_path / "kinsight.toml").write_text('data_dir = "data"\ntimezone = "Europe/London"')
    app = Typer()
    app.command("import")(import_files)
    app.add_typer(people.app, name="people")
    for command in (commands.sparql, commands.export, commands.backup, commands.restore, commands.forget):
        app.command()(command)

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, [*map(str, arguments), "--config", str(config)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


def test_a_named_region_gives_an_unconfirmed_face_that_follows_its_file(graph, importing, stage, tmp_path):
    (photo := tmp_path / "a.jpg").write_bytes(stage.portrait("Grace Hopper"))
    for name in ("Jo Reed", "Grace Hopper"):
        photo.with_suffix(".xmp").write_bytes(regions((name, 0.5, 0.35, 0.5, 0.5)))
        assert importing.file(photo).changed
        assert [(graph.people.name_of(face.person), face.confirmed) for face in graph.faces.all()] == [(name, False)]
    revisions = graph.revision, graph.faces.revision
    assert not importing.file(photo).changed
    assert (graph.revision, graph.faces.revision) == revisions


def test_a_contact_photo_names_its_person_in_untagged_photos_only(graph, importing, stage, tmp_path):
    portrait = base64.b64encode(stage.portrait("Grace Hopper")).decode()
    importing.upload("contacts.vcf", card("Grace Hopper", f"PHOTO;ENCODING=b:{portrait}").encode())
    photos = {
        tmp_path / f"{name}.jpg": stage.frame("living room", name, 0) for name in ("Grace Hopper", "Eileen Collins")
    }
    for path, content in photos.items():
        path.write_bytes(content)
        importing.file(path)
    assert [names for _, names in importing.recognise(list(photos))] == [["Grace Hopper"], []]
    assert len(graph.photos.search(ZONE, person=graph.people.find("Grace Hopper").id)) == 1
    assert list(importing.recognise(list(photos))) == []


def test_a_bad_upload_names_the_cause(importing):
    with pytest.raises(HubError, match=r"notes\.txt was not imported: its name does not end in"):
        importing.upload("notes.txt", b"hello")


def test_a_folder_is_followed_and_a_bad_file_does_not_stop_the_rest(kinsight, graph, tmp_path):
    (folder := tmp_path / "album" / "2026").mkdir(parents=True)
    for name, content in {"a.jpg": picture(), "b.PNG": picture(kind="PNG"), "c.jpg": b"junk", ".d.jpg": b""}.items():
        (folder / name).write_bytes(content)
    assert kinsight("import", folder.parent).stderr.count("was not imported") == 1
    assert len(graph.photos.search(ZONE)) == 2
    (folder / "a.jpg").unlink()
    assert "a.jpg: removed" in kinsight("import", folder.parent).stdout
    assert "5 people" in kinsight("import", folder / "c.jpg", SAMPLES / "family.vcf", status=1).stdout
    kinsight("import", "--remove", SAMPLES / "family.vcf")
    assert (len(graph.photos.search(ZONE)), graph.people.all()) == (1, [])


def test_a_folder_that_is_gone_can_be_taken_back(kinsight, graph, tmp_path):
    (folder := tmp_path / "album").mkdir()
    (folder / "a.jpg").write_bytes(picture())
    kinsight("import", folder)
    folder.rename(tmp_path / "moved")
    assert "a.jpg: removed" in kinsight("import", "--remove", folder).stdout
    assert graph.photos.search(ZONE) == []


def test_a_link_to_a_photo_is_not_taken_for_a_file_that_is_gone(kinsight, tmp_path):
    (folder := tmp_path / "album" / "best").mkdir(parents=True)
    (folder.parent / "a.jpg").write_bytes(picture())
    (folder / "favourite.jpg").symlink_to(folder.parent / "a.jpg")
    assert "removed" not in kinsight("import", folder.parent).stdout


def test_from_importing_through_editing_and_forgetting_to_restoring(kinsight, tmp_path):
    kinsight("import", SAMPLES)
    assert kinsight("import", SAMPLES).stdout.count("(unchanged)") == 3
    kinsight("people", "set", "zoe quill", "school", "Hill Academy")
    kinsight("people", "relate", "Zoë Quill", "godmother", "Imogen Hale")
    kinsight("people", "opt-out", "Bram Quill")
    assert "Bram Quill\topted out" in kinsight("people").stdout
    assert "godmother\tImogen Hale\tedited" in kinsight("people", "show", "Zoë Quill").stdout
    assert kinsight("sparql", "SELECT ?school { ?p kin:school ?school }").stdout == "school\nHill Academy\n"
    kinsight("backup", tmp_path / "backup.zip")
    kinsight("forget", "Imogen Hale")
    exported = kinsight("export").stdout
    assert "Imogen" not in exported
    assert len(rdflib.Graph().parse(data=exported)) > 50
    kinsight("restore", tmp_path / "backup.zip")
    assert kinsight("sparql", 'ASK { ?p schema:name "Imogen Hale" }').stdout == "true\n"


def test_a_file_whose_name_is_not_utf8_is_not_taken_for_gone(graph, importing, tmp_path):
    (photo := tmp_path / os.fsdecode(b"caf\xe9.jpg")).write_bytes(picture())
    importing.file(photo)
    assert (importing.take_back_missing(tmp_path), len(graph.photos.search(ZONE))) == ([], 1)


def test_forgetting_can_be_finished_after_the_files_could_not_be_rewritten(kinsight, graph, monkeypatch):
    def no_room(_):
        raise StorageError("The disk is full.")

    jo = graph.people.ensure("Jo Reed").id
    with monkeypatch.context() as disk, pytest.raises(StorageError, match=f"kinsight forget {jo}"):
        disk.setattr(Database, "scrub", no_room)
        kinsight("forget", "Jo Reed")
    assert b"Jo Reed" in stored_bytes(graph)
    kinsight("forget", jo)
    assert b"Jo Reed" not in stored_bytes(graph)
