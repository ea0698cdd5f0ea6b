"""Writes a small data set in KVQA's layout: real faces side by side, with invented names and facts.

The training and test parts share no face, no name and no picture.
"""

import json
import random
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from hub.training.datasets.kvqa import FACTS_FILE, FILE, TEST, TRAINING

SIZE = 640, 360
JOBS = """nurse teacher pilot baker lawyer painter farmer dentist architect singer chemist journalist plumber actor
engineer banker chef librarian soldier tailor judge poet mechanic photographer""".split()  # noqa: SIM905
CITIES = """Lisbon Oslo Cairo Lima Tokyo Dublin Nairobi Vienna Toronto Mumbai Sydney Madrid Prague Seoul Havana Athens
Warsaw Boston Manila Geneva Naples Glasgow Lagos Denver""".split()  # noqa: SIM905
LANGUAGES = "French German Hindi Arabic Spanish Polish Korean Greek Dutch Turkish Swedish Italian".split()  # noqa: SIM905
SYLLABLES = ["".join(pair) for pair in product("bdklmnrstvz", "aeiou")]
SIDES = {1: ["in the picture"], 2: ["on the left", "on the right"], 3: ["on the left", "in the center", "on the right"]}


@dataclass(frozen=True)
class Someone:
    qid: str
    name: str
    job: str
    city: str
    year: int
    language: str

    def facts(self):
        yield from (("occupation", self.job), ("place of birth", self.city), ("knows language", self.language))
        yield "date of birth", f"{self.year}-01-01"


def yes(truth):
    return "Yes" if truth else "No"


def questions_about(people, chance):
    """One question of each form: its kind, its wording and its answer."""
    place = chance.randrange(len(people))
    one, side = people[place], SIDES[len(people)][place]

    def called():
        return chance.choice([one.name, f"the person {side}"])

    def pick(*wordings):
        return chance.choice(wordings)

    yield "1-hop", pick(f"What is the occupation of {called()}?", f"What does {called()} do for a living?"), one.job
    yield "1-hop", pick(f"Where was {called()} born?", f"In which city was {called()} born?"), one.city
    yield "1-hop", pick(f"In which year was {called()} born?", f"When was {called()} born?"), one.year
    yield "1-hop", f"Which language does {called()} speak?", one.language
    job, city = pick(one.job, chance.choice(JOBS)), pick(one.city, chance.choice(CITIES))
    yield pick(
        ("boolean", f"Does {called()} work as a {job}?", yes(job == one.job)),
        ("boolean", f"Was {called()} born in {city}?", yes(city == one.city)),
    )
    if len(people) == 1:
        return
    yield "spatial", f"Who is {side}?", one.name
    left = chance.randrange(len(people) - 1)
    yield pick(
        ("spatial", f"Who is to the left of {people[left + 1].name}?", people[left].name),
        ("spatial", f"Who is to the right of {people[left].name}?", people[left + 1].name),
    )
    for wording, fact in ("Who works as a {}?", "job"), ("Who was born in {}?", "city"):
        if [getattr(other, fact) for other in people].count(getattr(one, fact)) == 1:
            yield "multi-entity", wording.format(getattr(one, fact)), one.name
    by_age = sorted(people, key=lambda other: other.year)
    yield "comparison", *pick(("Who is the eldest?", by_age[0].name), ("Who is the youngest?", by_age[-1].name))
    yield pick(
        ("counting", f"How many people speak {one.language}?", sum(o.language == one.language for o in people)),
        ("intersection", "Were they all born in the same city?", yes(len({other.city for other in people}) == 1)),
        ("subtraction", "What is the age gap between the eldest and the youngest?", by_age[-1].year - by_age[0].year),
    )


def compose(faces, chance):
    picture = np.full((*SIZE[::-1], 3), chance.randrange(60, 200), np.uint8)
    slot = SIZE[0] // len(faces)
    for number, face in enumerate(faces):
        side = chance.randrange(150, min(slot, 300))
        left, top = number * slot + chance.randrange(slot - side), chance.randrange(SIZE[1] - side)
        picture[top : top + side, left : left + side] = cv2.resize(cv2.imread(str(face)), (side, side))
    return picture


def write(folder, faces, training_pictures, test_pictures, seed=0):
    """`faces` are photos of different people. Returns the path to give to `kinsight train` and `evaluate`."""
    chance, entries, facts, names = random.Random(seed), {}, [], set()
    faces = chance.sample(faces, len(faces))
    (folder / "KVQAimgs").mkdir(parents=True, exist_ok=True)

    def name_part():
        while (word := "".join(chance.choices(SYLLABLES, k=3)).title()) in names:
            pass
        names.add(word)
        return word

    def invent(years, city, language):
        one = Someone(
            f"Q{len(names)}",
            f"{name_part()} {name_part()}",
            chance.choice(JOBS),
            city or chance.choice(CITIES),
            years.pop(),
            chance.choice([language, chance.choice(LANGUAGES)]),
        )
        facts.extend(f"{one.qid},{relation},{value}\n" for relation, value in one.facts())
        return one

    for split, pool, count in (TRAINING, faces[::2], training_pictures), (TEST, faces[1::2], test_pictures):
        for _ in range(count):
            size, key = chance.choice([1, 2, 2, 2, 3, 3]), str(len(entries))
            years, language = chance.sample(range(1940, 2006), size), chance.choice(LANGUAGES)
            city = chance.choice(CITIES) if chance.random() < 0.2 else None
            people = [invent(years, city, language) for _ in range(size)]
            cv2.imwrite(str(folder / f"KVQAimgs/{key}.jpg"), compose(chance.sample(pool, size), chance))
            kinds, questions, answers = zip(*questions_about(people, chance), strict=True)
            entries[key] = {
                "imgPath": f"KVQAimgs/{key}.jpg",
                "NamedEntities": [one.name for one in people],
                "Qids": [one.qid for one in people],
                "Questions": questions,
                "Answers": answers,
                "Type of Question": [[kind] for kind in kinds],
                "split": [split] * 5,
            }
    (folder / FACTS_FILE).parent.mkdir(exist_ok=True)
    (folder / FACTS_FILE).write_text("".join(facts))
    (folder / FILE).write_text(json.dumps(entries))
    return folder / FILE
