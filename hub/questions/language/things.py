"""Finds the household's rooms and devices in a question, under their own names or everyday ones."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from devices.settings import CameraSettings, DeviceSettings
from hub.questions.language.lexicon import table, word_set
from hub.questions.language.tokens import Phrases, Token, merge, positions, reach_back, singular, text_at, words_of
from hub.questions.query import Devices, Room

_OWNERS = frozenset({"the", "my", "our", "this", "that", "a", "an"})
_LISTS = {("DEVICE", "and"), ("DEVICE", "or"), ("ROOM", "and")}
_SPELT = {"1": "one", "2": "two", "3": "three", "4": "four", "5": "five"}


def _canonical(words: Sequence[str]) -> tuple[str, ...]:
    """The words with everyday names replaced, so that "lounge telly" equals "living room TV"."""
    tokens = [Token(singular(word)) for word in words if word not in ("the", "'s")]
    for kinds in (table("devices"), table("rooms")):
        for start, end, kind in reversed(list(kinds.scan(tokens))):
            tokens[start:end] = map(Token, kind.split())
    return tuple(token.text for token in tokens)


@dataclass(frozen=True)
class _Device:
    name: str
    names: frozenset[tuple[str, ...]]
    words: frozenset[str]
    """All that describes it: its names and its room."""


def _join_lists(tokens: list[Token], text: str) -> None:
    """Makes "the fan and the lamp" one slot, so that the second is not overlooked."""
    for index in reversed(range(len(tokens) - 2)):
        slot = tokens[index].text
        if slot == text_at(tokens, index + 2) and (slot, tokens[index + 1].text) in _LISTS:
            first, second = tokens[index], tokens[index + 2]
            words, both = text[first.start : second.end], (first.value.names, second.value.names)
            names = tuple(dict.fromkeys(sum(both, ()))) if all(both) else ()
            found = Devices(words, names, plural=True) if slot == "DEVICE" else Room(words, names)
            merge(tokens, index, index + 3, slot, found)


class Things:
    def __init__(self, rooms: Iterable[str], cameras: Iterable[CameraSettings], devices: Iterable[DeviceSettings]):
        self._rooms = {room: _canonical(words_of(room)) for room in rooms}
        self._room_names: Phrases[tuple[str, ...]] = Phrases((words_of(room), (room,)) for room in self._rooms)
        for camera in cameras:
            self._room_names.setdefault((*words_of(camera.name), "camera"), (camera.room,))
        self._devices: list[_Device] = []
        self._device_names: Phrases[bool] = Phrases()
        for device in devices:
            spellings = [words for name in (device.name, *device.aliases) if (words := words_of(name))]
            spellings += [tuple(_SPELT.get(word, word) for word in words) for words in spellings]
            for words in spellings:
                self._device_names.setdefault(words, True)
                self._device_names.setdefault(["".join(words)], True)
            names = frozenset(map(_canonical, spellings)) | {_canonical(["".join(words)]) for words in spellings}
            described = {word for name in names for word in name} | set(_canonical(words_of(device.room or "")))
            self._devices.append(_Device(device.name, names, frozenset(described)))
        self._name_words = {word for device in self._devices for name in device.names for word in name}
        self._heads = {name[-1] for device in self._devices for name in device.names if name}
        self.words = self._room_names.words() | self._device_names.words()

    def rooms_called(self, words: Sequence[str]) -> tuple[str, ...]:
        if exact := self._room_names.get(words):
            return exact
        wanted = _canonical(words)
        same = tuple(room for room, name in self._rooms.items() if name == wanted)
        return same or tuple(room for room, name in self._rooms.items() if wanted and set(wanted) <= set(name))

    def devices_called(self, words: Sequence[str], plural: bool = False) -> tuple[str, ...]:
        wanted = _canonical(words)
        if not plural and (exact := tuple(device.name for device in self._devices if wanted in device.names)):
            return exact
        found = self._described_by(set(wanted))
        if found and not plural:
            return found
        similar = [
            name
            for _, _, kind in table("similar_devices").scan([Token(word) for word in wanted[-1:]])
            for name in self._described_by({*wanted[:-1], kind})
        ]
        return tuple(dict.fromkeys([*found, *similar]))

    def _described_by(self, words: set[str]) -> tuple[str, ...]:
        return tuple(
            device.name
            for device in self._devices
            if words <= device.words and any(words & set(name) for name in device.names)
        )

    def mark(self, tokens: list[Token], text: str, is_rare: Callable[[str], bool]) -> None:
        """Replaces devices with DEVICE, and rooms with ROOM."""
        for verb, after, kind in reversed(list(table("products").scan(tokens))):
            if not (named := table("devices").match(tokens, after - 1)) or named[0] == after:
                merge(tokens, verb + 1, after, "DEVICE", Devices(kind, self.devices_called([kind])))
        for index in positions(tokens, lambda token: not token.text.isupper()):
            room = self._room_end(tokens, index)
            end = self._device_end(tokens, index, is_rare)
            if end and end >= (room or 0):
                self._mark_device(tokens, index, end, text, is_rare)
        for index in positions(tokens, lambda token: not token.text.isupper()):
            if end := self._room_end(tokens, index):
                start = self._qualified(tokens, index, word_set("device_qualifiers") - {"left", "right"})
                words = [token.text for token in tokens[start:end]]
                room_ref = Room(text[tokens[start].start : tokens[end - 1].end], self.rooms_called(words))
                end += text_at(tokens, end) == "camera"
                merge(tokens, reach_back(tokens, start, _OWNERS, word_set("room_prepositions")), end, "ROOM", room_ref)
        _join_lists(tokens, text)

    def _room_end(self, tokens: Sequence[Token], start: int) -> int | None:
        found = (phrases.match(tokens, start) for phrases in (self._room_names, table("rooms")))
        end = max((match[0] for match in found if match), default=None)
        is_verb = end == start + 1 and tokens[start].text == "study" and text_at(tokens, start - 1) not in _OWNERS
        return None if is_verb else end

    def _device_end(self, tokens: Sequence[Token], start: int, is_rare: Callable[[str], bool]) -> int | None:
        stems = [Token(singular(token.text)) for token in tokens[start : start + 5]]
        found = (
            self._device_names.match(tokens, start),
            self._device_names.match(stems, 0),
            table("devices").match(stems, 0),
        )
        ends = [match[0] + start * (n > 0) for n, match in enumerate(found) if match]
        word = stems[0].text
        if word == "speaker" and text_at(tokens, start - 1) in word_set("languages"):
            return None
        if text_at(tokens, start - 1) in _OWNERS and word.isalpha() and not self._room_end(tokens, start):
            ends += [start + 1] * (word in self._heads or (word in self._name_words and is_rare(word)))
        if not ends or text_at(tokens, max(ends)) in word_set("colours"):
            return None
        # In "oven light" and "door lock" the last word says what the thing is.
        return self._device_end(tokens, max(ends), is_rare) or max(ends) if max(ends) < len(tokens) else max(ends)

    @staticmethod
    def _qualified(tokens: Sequence[Token], start: int, qualifiers: Iterable[str]) -> int:
        while text_at(tokens, start - 1) in qualifiers:
            start -= 1
        return start

    def _mark_device(
        self, tokens: list[Token], start: int, end: int, text: str, is_rare: Callable[[str], bool]
    ) -> None:
        harmless = word_set("harmless_qualifiers") - self._name_words
        known = word_set("device_qualifiers") | self._name_words | self._room_names.words() | table("rooms").words()
        rare = {token.text for token in tokens[:start] if token.is_word and is_rare(token.text)}
        first = self._qualified(tokens, start, (known | harmless | rare) - word_set("function"))
        # Without an article, as in "Ben left lights on", only known words qualify.
        if text_at(tokens, first - 1) not in _OWNERS:
            first = self._qualified(tokens, start, known - word_set("function") - {"left", "right"})
        words = [token.text for token in tokens[first:end] if token.text not in harmless]
        plural = singular(words[-1]) != words[-1] and not self._device_names.get(words)
        names = self.devices_called(words, plural)
        place = end + 1 + (text_at(tokens, end + 1) in _OWNERS)
        if text_at(tokens, end) in ("in", "of", "to") and (room_end := self._room_end(tokens, place)):
            names = self.devices_called([*(token.text for token in tokens[place:room_end]), *words], plural)
            end = room_end
        elif text_at(tokens, end) in word_set("spot_prepositions") and place > end + 1:  # "the lamp on the desk"
            spot = text_at(tokens, place)
            if spot in self._name_words - self._heads and (there := self.devices_called([spot, *words], plural)):
                names, end = there, place + 1
        found = Devices(text[tokens[first].start : tokens[end - 1].end], names, plural)
        merge(tokens, reach_back(tokens, first, _OWNERS), end, "DEVICE", found)
