import pytest

from hub.config import load_config
from hub.errors import HubError

CLEAN = """data_dir = "data"
timezone = "America/New_York"
[[cameras]]
name = "hall"
room = "hall"
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "kinsight.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path)

    return load


@pytest.mark.parametrize(
    "saved", ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("America/New_York", "america/new york")]
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert load(saved) == load(CLEAN)


def test_paths_are_relative_to_the_file(load, tmp_path):
    config = load('data_dir = "data"\n[mqtt]\nusername = "hub"\npassword_file = "secret"')
    assert (config.data_dir, config.mqtt.password_file) == (tmp_path / "data", tmp_path / "secret")


def test_everything_that_listens_is_on_loopback_by_default(load):
    config = load("")
    assert config.mqtt.embedded
    assert {part.host for part in (config.mqtt, config.web, config.metrics, config.wyoming)} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('time_zone = "UTC"', "time_zone: unknown key; did you mean timezone?"),
        (CLEAN + 'Topic = "a"', "cameras #1 Topic: unknown key; did you mean topic?"),
        (CLEAN + 'owner = "Ann Lee"', "cameras #1 owner: unknown key; use one of name, room"),
        ('[faces.embedder]\nsorce = "x"', "did you mean source?"),
        ('timezone = "Europe/Berln"', 'such as "Europe/Berlin"'),
        ('timezone = "../../etc/passwd"', "not an IANA time zone"),
        ('[[devices]]\nname = "TV"', "devices #1 topic: Field required"),
        ("[mqtt]\nport = 70000", "mqtt port"),
        ("owner = Ann", "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ('owner = "Zoë"'.encode("cp1252"), "Save it as UTF-8"),
        (
            'people = [{name = "A", home_assistant_user = "1f"}, {name = "B", home_assistant_user = "1F"}]',
            "A and B have the same home_assistant_user",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named(load, content, message):
    with pytest.raises(HubError) as error:
        load(content)
    assert message in str(error.value)


def test_a_password_is_not_quoted_in_an_error(load):
    with pytest.raises(HubError) as error:
        load('[mqtt]\npasword = "hunter2"')
    assert "hunter2" not in str(error.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(HubError, match=r"absent\.toml: No such file"):
        load_config(tmp_path / "absent.toml")


def test_defaults_do_not_count_as_given(load):
    assert load(CLEAN + '[voice]\nwake_word = "alexa"').voice.model_fields_set == {"wake_word"}
    assert load(CLEAN).voice.model_fields_set == set()
