"""Promises about the project as a whole."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from models.sentences import SentenceEncoder

ROOT = Path(__file__).parents[1]
PACKAGES = {"hub", "devices", "kg_store", "models"}


def imported_by(package, but_for=None):
    for path in (ROOT / package).rglob("*.py"):
        if but_for in path.parents:
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize("package", ["devices", "kg_store", "models"])
def test_only_the_hub_imports_other_packages(package):
    assert set(imported_by(package)) & PACKAGES == {package}


@pytest.mark.parametrize("package", sorted(PACKAGES))
def test_users_need_no_pytorch(package):
    assert not set(imported_by(package)) & {"dlib", "bench", "script", "tests"}
    assert not set(imported_by(package, ROOT / "hub/training")) & {"torch", "transformers", "accelerate", "peft"}


def test_help_imports_nothing_heavy():
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "hub", "--help"], capture_output=True, text=True)
    assert "serve" in run.stdout
    assert not re.findall(r"\| +(numpy|pydantic|rich|rdflib|cv2|onnxruntime)$", run.stderr, re.MULTILINE)


def test_links_between_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    for page in [*pages, ROOT / "CHANGELOG.md"]:
        for file, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings], (page.name, file)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.parametrize("name", ["kinsight.service", "kinsight-worker.service"])
def test_a_unit_is_valid_and_sandboxed(tmp_path, name):
    unit = tmp_path / name
    unit.write_text((ROOT / "systemd" / unit.name).read_text().replace("/opt/kinsight/bin/kinsight", sys.executable))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, unit.name in verified.stderr) == (0, False)
    exposure = ["systemd-analyze", "security", "--offline=true", "--threshold=29", unit]
    assert subprocess.run(exposure, capture_output=True).returncode == 0


def test_onnx_runtime_starts_no_telemetry(library, tmp_path):
    """With telemetry on, it keeps a device id and a queue of events in the user's cache."""
    library.ensure(SentenceEncoder)
    use_a_model = "from models import library, sentences; library.Library().get(sentences.SentenceEncoder).embed(['a'])"
    environment = {"HOME": str(tmp_path), "KINSIGHT_MODELS": str(library.folder)}
    subprocess.run([sys.executable, "-c", use_a_model], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []
