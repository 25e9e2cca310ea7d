"""Small benchmarks, each with the rule and the task of every finding that it must have."""


def asks(key, question, answer, **more):
    return {"id": key, "question": question, "answer": answer, **more}


def sums(count, form="{}", start=0):
    return [asks(f"s{n}", f"What is {n} and one?", form.format(n + 1)) for n in range(start, start + count)]


def picks(key, choices, answer):
    return asks(key, f"Which is the fruit, in {key}?", answer, choices=choices.split())


def alike(count, answer):
    return [asks(f"w{n}", f"What is {n} less one?", answer) for n in range(count)]


def each(rule, count):
    return [(rule, f"w{n}") for n in range(count)]


PAGES = [asks(f"p{n}", f"Buy item {n // 2}.", f"bought {n}", page=f"shop{n % 2}") for n in range(6)]
FINE = [picks("a", "fig tin zinc", 0), picks("b", "tin fig zinc", 1)]
QUESTION_FAULTS = {
    "a repeat, in other case and spacing": (
        {"test": [asks("a", "Legs of a cat?", 4), asks("b", " legs  of a cat?\n", "4"), *sums(2)]},
        [("repeated-question", "b")],
    ),
    "a repeat with its choices shuffled": (
        {"test": [*FINE, FINE[0] | {"id": "c", "choices": ["zinc", "tin", "fig"], "answer": 2}]},
        [("repeated-question", "c")],
    ),
    "one stem with other choices": ({"test": [*FINE, FINE[0] | {"id": "c", "choices": ["date", "lead"]}]}, []),
    "another answer": (
        {"test": [asks("a", "Sides?", "6", source="x"), asks("b", "Sides? ", "8", source="y"), *sums(2)]},
        [("conflicting-answers", "a"), ("conflicting-answers", "b")],
    ),
    "one answer in two spellings": (
        {"test": [asks("a", "Sides?", "6"), asks("b", "Sides?", "6.0"), *sums(2)]},
        [("repeated-question", "b")],
    ),
    "the same answers in another order": (
        {"test": [asks("a", "Sides?", ["6", "six"]), asks("b", "Sides?", ["six", "6"])]},
        [("repeated-question", "b")],
    ),
    "a list of blanks": ({"test": [asks("a", "Why?", [""]), asks("b", "How?", ["So"])]}, [("missing-answer", "a")]),
    "a blank right choice": (
        {"test": [*FINE, asks("c", "Which?", 0, choices=["", "tin"])]},
        [("missing-answer", "c")],
    ),
    "code in which case matters": ({"test": [asks("a", "ord('a')", "97"), asks("b", "ord('A')", "65")]}, []),
    "one question with other tools": (
        {"test": [asks(key, "Call it.", f"{key}()", tools=[{"name": key}]) for key in "ab"]},
        [],
    ),
    "a setting that the harness supplies": (
        {"test": PAGES + [asks(f"o{n}", f"Sell item {n}.", f"sold {n}", page="shop0") for n in range(60)]},
        [("answer-depends-on-field", None)],
    ),
    "train and test": (
        {"train": sums(3), "test": [*sums(2, start=5), sums(1)[0] | {"id": "t"}]},
        [("question-in-train", "t")],
    ),
    "train and a test whose answers are withheld": (
        {"train": sums(3), "test": [sums(1)[0] | {"id": "t", "answer": None}]},
        [("question-in-train", "t"), ("missing-answer", "t")],
    ),
    "no such choice": (
        {"test": [*FINE, picks("c", "tin fig", 2), picks("d", "tin fig", -1)]},
        [("answer-not-a-choice", "c"), ("answer-not-a-choice", "d")],
    ),
    "no choice has this text": (
        {"test": [picks("a", "fig tin", "fig"), picks("b", "tin date", "date"), picks("c", "tin fig", "plum")]},
        [("answer-not-a-choice", "c")],
    ),
    "the right choice twice": (
        {"test": [*FINE, picks("c", "fig fig tin", 1), picks("d", "fig tin tin", 0), picks("e", "Aa aa", 0)]},
        [("right-choice-twice", "c")],
    ),
    "missing answers": (
        {"test": [*sums(3), asks("a", "Why?", None), asks("b", "How?", " "), {"id": "c", "question": "When?"}]},
        [("missing-answer", key) for key in "abc"],
    ),
    "every answer is null": ({"test": alike(2, None)}, each("missing-answer", 2)),
    "answers that are nothing": ({"test": [asks("a", "Why?", []), asks("b", "How?", 0), asks("c", "So?", False)]}, []),
    "a placeholder": ({"train": sums(3), "test": alike(3, -1)}, each("placeholder-answer", 3)),
    "a word for a placeholder": ({"test": alike(6, "withheld")}, each("placeholder-answer", 6)),
    "a few equal answers": ({"test": alike(3, "4")}, []),
    "the right choice always first": ({"test": [picks(f"k{n}", f"fig{n} tin", 0) for n in range(20)]}, []),
    "a position for a placeholder": (
        {"train": FINE, "test": [picks(f"w{n}", f"fig{n} tin", 0) for n in range(12)]},
        each("placeholder-answer", 12),
    ),
    "text among letters": (
        {"test": [*(asks(f"k{n}", f"Pick {n}.", f"({'ABC'[n % 3]})") for n in range(12)), asks("a", "Pick.", "fig")]},
        [("odd-answer-form", "a")],
    ),
    "words among numbers": (
        {"test": [*sums(12), asks("a", "And?", "about 4"), asks("b", "So?", "-1,000.5"), asks("c", "Or?", 7)]},
        [("odd-answer-form", "a")],
    ),
    "no final line": (
        {"test": [*sums(12, "Add one.\n#### {}"), asks("a", "And?", "It is 4.")]},
        [("odd-answer-form", "a")],
    ),
    "a number among text": ({"test": [*sums(12, "It is {}."), asks("a", "And?", "4")]}, []),
    "files of different forms": ({"test": sums(20), "dev": [asks("a", "Is it?", "yes")]}, []),
}
