"""Licences beside the data, a hub's card, and audio."""

import gzip
import json

import pyarrow
import pytest
from benchpin.runtime import list_scenarios
from support.adding import Adding, advised, as_bytes, assert_asks, scenarios
from support.diffs import cases
from support.tables import load_unchanged
from support.workspace import assert_error, run

ROWS = [{"question": f"What is {n} and one?", "answer": str(n + 1)} for n in range(2)]
NOT_FOR_SALE = "This data is under Attribution-NonCommercial-ShareAlike 4.0 International.\n"
DATA = {"data/v1/t.jsonl": ROWS}


def rules(workspace):
    return [finding["rule"] for finding in workspace("audit", "--json").json["findings"]]


@pytest.mark.parametrize("path", ["data/LICENSE", "data/v1/licence.txt", "data/DATA_LICENSE.md"])
def test_the_nearest_licence_is_the_datas_and_all_ship(empty, add, path):
    told = add(DATA | {path: NOT_FOR_SALE, "other/LICENSE": "Other terms."}, "--path", "data/v1/t.jsonl", "--json")
    assert told.json["license"] == "CC-BY-NC-SA-4.0" and path in told.err
    empty.make()
    notices = (empty.fixtures / "THIRD_PARTY_NOTICES.md").read_text()
    assert NOT_FOR_SALE in notices and "MIT License" in notices and "Other terms" not in notices
    assert rules(empty) == []
    empty("verify", empty.wheel, "--strict")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"data/LICENSE": NOT_FOR_SALE}, "names CC-BY-NC-SA"),
        ({"data/LICENSE": NOT_FOR_SALE, "LICENSE": None}, "names CC-BY-NC-SA"),
        ({"LICENSE-DATA": f"Part one has the MIT License. {NOT_FOR_SALE}"}, "names CC-BY-NC-SA"),
        ({"data/LICENSE": "MIT License, for non-commercial use only."}, "non-commercial"),
        ({"data/TERMS_OF_USE.md": "For non-commercial research."}, "non-commercial"),
        ({"data/v1/t.jsonl.license": "SPDX-License-Identifier: CC-BY-NC-4.0"}, "names CC-BY-NC"),
        ({"LICENSES/CC-BY-NC-SA-4.0.txt": NOT_FOR_SALE}, "names CC-BY-NC-SA"),
        ({"data/LICENSE": "Ask us first."}, "no licence that benchpin knows"),
    ],
)
def test_a_text_that_is_not_the_stated_licence_ships_and_is_reported(empty, add, tmp_path, files, words):
    assert words in add(DATA | files, "--path", "data/v1/t.jsonl", "--license", "MIT").err
    empty.make()
    empty("export", "table", tmp_path / "out")
    text = next(iter(files.values()))
    assert all(
        text in (folder / "THIRD_PARTY_NOTICES.md").read_text() for folder in (empty.fixtures, tmp_path / "out")
    )
    assert rules(empty) == ["data-licence-differs"]


def test_data_that_is_named_like_a_licence_is_none(empty, add):
    files = DATA | {"data/license_plates.txt": "AB 123", "data/LICENSES.json": "[]"}
    assert add(files, "--path", "data/v1/t.jsonl", "--json").json["license"] == "MIT"
    assert len(empty.params["domains"]["d"]["files"]) == 1


def test_a_licence_that_upstream_adds_stops_the_pull_until_it_ships_and_changes_no_score(empty, add):
    add(DATA, "--path", "data/v1/t.jsonl")
    empty("pin", "d", add.commit(DATA | {"data/LICENSE": "MIT License\n"}))
    mapping = {"from": "data/LICENSE", "to": "licenses/data/LICENSE"}
    assert_error(empty("pull", code=2), f"add {json.dumps(mapping)} to domains.d.files")
    empty.set("domains.d.files", [*empty.params["domains"]["d"]["files"], mapping])
    assert "warning" not in empty("pull").err
    assert add.diff_to(DATA | {"data/LICENSE": "MIT License, 2026\n"})["bump"] == "patch"


@pytest.fixture
def hub(empty, tmp_path, monkeypatch):
    """Adds a data set with this card, from a mirror."""
    monkeypatch.setenv("BENCHPIN_MIRROR", str(tmp_path / "mirror"))
    repository = Adding(empty, tmp_path / "mirror/hub.invalid/datasets/acme/quiz")

    def adding(card, files, *options, code=0):
        front = json.dumps({"license": "odc-by"} | card)
        repository.commit({"LICENSE": None, "README.md": f"---\n{front}\n---\n"} | files)
        return empty("add", "https://hub.invalid/datasets/acme/quiz", *options, code=code)

    return adding


def config(name, **splits):
    return {"config_name": name, "data_files": [{"split": split, "path": path} for split, path in splits.items()]}


SPLITS = {"data/train-0-of-1.parquet": ROWS[:1], "data/test-0-of-1.parquet": ROWS[1:]}


@pytest.mark.parametrize(
    "card",
    [
        {"configs": [config("default", train="data/train-*", test="data/test-*")]},
        {
            "configs": [
                config("a", test="data/tr*"),
                config("b", train="data/tr*", test="data/te*") | {"default": True},
            ]
        },
        {"configs": [{"config_name": "main", "data_dir": "data"}]},
    ],
    ids=["listed", "marked", "a folder"],
)
def test_the_card_names_the_files_and_their_splits(empty, hub, card):
    assert hub(card, SPLITS, "--json").json["license"] == "ODC-By-1.0"
    empty.make()
    assert {each.upstream_id: each.splits for each in scenarios()} == {"train/0": ["train"], "test/0": ["test"]}
    empty("verify", empty.tarball, "--strict")


def rows(*ids):
    return [{"id": key, "question": f"What is {key}?", "answer": f"It is {key}."} for key in ids]


LAYOUTS = {
    "a folder that it skips": (
        config("default", test="*/t.jsonl"),
        {"a/t.jsonl": rows("a"), "__old__/t.jsonl": rows("b")},
    ),
    "a hidden file": (config("default", test="*.jsonl"), {"t.jsonl": rows("a", "b"), ".t.jsonl": rows("c")}),
    "a file of settings": (config("default", test="d/*.json"), {"d/t.json": rows("a"), "d/config.json": {"seed": 1}}),
    "a set of characters": (config("default", test="t[12].jsonl"), {f"t{n}.jsonl": rows(f"r{n}") for n in (1, 2, 3)}),
    "a folder as the base": (
        config("default", test="t.jsonl") | {"data_dir": "v2"},
        {"t.jsonl": rows("a"), "v2/t.jsonl": rows("b")},
    ),
    "a column that names other splits": (
        config("default", test="t.jsonl"),
        {"t.jsonl": [row | {"split": split} for row, split in zip(rows("a", "b"), ("train", "dev"), strict=True)]},
    ),
    "no configuration": (None, {"data/test-0.jsonl": rows("a"), "notes.jsonl": rows("b")}),
    "no files named": ({"config_name": "default"}, {"test.jsonl": rows("a"), "train.jsonl": rows("b", "c")}),
}


@pytest.mark.parametrize(("entry", "files"), **cases(LAYOUTS))
def test_a_configuration_has_the_ids_that_load_dataset_gives(empty, hub, tmp_path, entry, files):
    import datasets

    hub({"configs": [entry]} if entry else {}, files)
    empty.make()
    run("git", "clone", "--quiet", tmp_path / "mirror/hub.invalid/datasets/acme/quiz", tmp_path / "clone")
    loaded = datasets.load_dataset(str(tmp_path / "clone"), "default", cache_dir=tmp_path / "datasets")
    theirs = {key: [split] for split, table in loaded.items() for key in table["id"]}
    assert {each.upstream_id: each.splits for each in scenarios()} == theirs
    empty("verify", empty.tarball, "--strict")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"filters": [["id", "==", "a"]]}, "it sets filters"),
        ({"column_names": ["question"]}, "it sets column_names"),
        ({"data_dir": "../elsewhere"}, "outside the data set"),
    ],
)
def test_a_card_that_we_cannot_follow_is_refused_by_add_and_by_a_later_pull(empty, hub, tmp_path, more, words):
    plain = config("default", test="t.jsonl")
    files = {"t.jsonl": rows("a", "b")}
    assert_error(hub({"configs": [plain | more]}, files, code=2), "README.md", words)
    hub({"configs": [plain]}, files)
    hub({"configs": [plain | more]}, files, code=2)  # This moves upstream.
    empty("pin", "quiz", "main")
    assert_error(empty("pull", code=2), "README.md", words)


@pytest.mark.parametrize(
    "files",
    [
        {"data/a.jsonl": rows("a"), "data/b.jsonl.xz": b""},
        {"data/a.txt": "Why?\n"},
        {"data/x/t.jsonl": rows("a"), "data/y/t.jsonl": rows("b")},
    ],
    ids=["two kinds", "a kind that we do not read", "one name"],
)
def test_a_split_that_one_mapping_cannot_take_whole_is_asked_about(hub, files):
    assert_error(hub({"configs": [config("default", test="data/**")]}, files, code=2), *files, "--path")


def test_a_card_that_only_datasets_can_read_may_hide_a_key_and_is_refused(hub):
    entry = json.dumps(config("default", test="t.jsonl") | {"filters": [["id", "==", "a"]]})
    card = f"---\nlicense: mit\ntags: [a]\ntags: [b]\nconfigs: [{entry}]\n---\n"
    assert_error(hub({}, {"README.md": card, "t.jsonl": rows("a", "b")}, code=2), "duplicate key 'tags'", "--path")


def test_of_several_configurations_it_asks_which(empty, hub):
    card = {"configs": [config("one", test="one.csv"), config("two", test="two.jsonl")]}
    files = {"one.csv": "question,answer\nWhy?,So\n", "two.jsonl": ROWS}
    assert_error(hub(card, files, "--config", "too", code=2), "did you mean 'two'?")
    hub(card, files, *advised(hub(card, files, code=2)), "--config", "two")
    empty.make()
    assert len(list_scenarios(split="test")) == 3


MOODS = [{"text": "What a fine day.", "label": 1}, {"text": "Rain again.", "label": 0}, {"text": "Hm.", "label": -1}]


@pytest.mark.parametrize("named_by", ["card", "schema"])
def test_class_labels_get_their_names(empty, hub, tmp_path, named_by):
    if named_by == "card":
        feature = {"name": "label", "dtype": {"class_label": {"names": {"1": "glad", "0": "sad"}}}}
        card = {"configs": [config("default", test="t.jsonl")], "dataset_info": {"features": [feature]}}
        hub(card, {"t.jsonl": MOODS}, "--expected", "label")
    else:
        import datasets

        features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=["sad", "glad"]))
        table = pyarrow.Table.from_pylist(MOODS, features.arrow_schema)
        hub({}, {"t.parquet": table}, "--path", "t.parquet", "--expected", "label")
    empty.make()
    tasks = [(each.expected, each.choices, each.right_choices) for each in scenarios()]
    assert tasks == [("glad", ["sad", "glad"], [1]), ("sad", ["sad", "glad"], [0]), (-1, ["sad", "glad"], [])]
    empty("verify", empty.tarball, "--strict")


CLIPS = [bytes([n, 255, 13, 10]) * 50 for n in range(3)]


def test_audio_and_images_in_parquet_become_files(empty, add, tmp_path):
    def rows(clips):
        pictures = [{"bytes": b"\x89PNG", "path": None}]
        return [
            {"audio": {"bytes": clip, "path": "../a.WAV"}, "images": pictures, "answer": clip[0]} for clip in clips
        ]

    add({"test.parquet": rows(CLIPS), "dev.parquet": rows(CLIPS[:1])}, "--path", "*.parquet")
    empty.make()
    tasks = scenarios(split="test")
    assert [sorted(each.files.values()) for each in tasks] == [[clip, b"\x89PNG"] for clip in CLIPS]
    assert tasks[1].files[tasks[1].record["audio"]["file"]] == CLIPS[1]
    assert rules(empty) == ["repeated-question"]
    empty("verify", empty.wheel, "--strict")

    empty("export", "table", tmp_path / "out")
    paths = json.loads(load_unchanged(tmp_path / "out")[tasks[2].name]["metadata"]["file_paths"])
    assert {name: (tmp_path / "out" / path).read_bytes() for name, path in paths.items()} == tasks[2].files
    diff = add.diff_to({"test.parquet": rows(CLIPS[1:]), "dev.parquet": rows(CLIPS[:1])})["domains"]["d"]
    assert (diff["removed"], diff["changed"]) == (["test/0"], {})
    empty("export", "table", tmp_path / "out")
    assert len(list((tmp_path / "out").rglob("*.wav"))) == 3


@pytest.mark.parametrize("typed", ["{n}.wav", "./clips/{n}.wav", "clips\\{n}.wav", "data/{split}/clips/{n}.wav"])
def test_a_field_may_name_a_file_in_the_repository(empty, add, typed):
    files = {}
    for split in ("dev", "test"):
        files[f"data/{split}/rows.jsonl"] = [
            it | {"clip": typed.format(n=n, split=split)} for n, it in enumerate(ROWS)
        ]
        files |= {f"data/{split}/clips/{n}.wav": split.encode() + CLIPS[n] for n in range(2)}
    add(files, "--path", "data/*/rows.jsonl")
    empty.make()
    assert [each.files for each in scenarios(split="test")] == [
        {typed.format(n=n, split="test"): b"test" + CLIPS[n]} for n in range(2)
    ]
    empty("verify", empty.tarball, "--strict")


def test_a_missing_file_is_not_replaced_by_another_splits(add):
    rows = [it | {"clip": f"{n}.wav"} for n, it in enumerate(ROWS)]
    files = {"dev/rows.jsonl": rows, "dev/0.wav": CLIPS[0], "dev/1.wav": CLIPS[1]}
    files |= {"test/rows.jsonl": rows, "test/1.wav": CLIPS[2]}
    assert_error(add(files, "--path", "*/rows.jsonl", code=2), "test/rows.jsonl", '"0.wav"', "--attachment none")
    assert add(files, "--path", "*/rows.jsonl", "--attachment", "none", "--json").json["scenarios"] == 4


def test_choices_may_be_files(empty, add):
    rows = [{"question": "Which is Ann?", "choices": ["0.wav", "1.wav"], "answer": 0}]
    add({"t.json": rows, "0.wav": CLIPS[0], "1.wav": CLIPS[1]}, "--path", "t.json")
    empty.make()
    [task] = scenarios()
    assert [task.files[name] for name in task.choices] == CLIPS[:2]


ASKED = [{"question": f"Twice {n}?"} for n in range(3)]


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("a.lst", "0\n2\n4\n", []),
        ("a.txt", "0\r\n2\r\n4", []),
        ("a.csv", "x,0\ny,2\nz,4\n", ["--columns", "by,answer"]),
    ],
)
def test_answers_with_no_ids_are_joined_by_position(empty, add, name, text, flags):
    files, flags = {"t.jsonl": ASKED, name: text}, ["--path", "t.jsonl", "--answers", name, *flags]
    add(files, *flags, *advised(add(files, *flags, code=2)))
    empty.make()
    assert [task.expected for task in scenarios()] == ["0", "2", "4"]


def test_records_with_ids_meet_bare_answers_only_on_request(empty, add):
    files = {"t.jsonl": [row | {"id": f"q{9 - n}"} for n, row in enumerate(ASKED)], "a.lst": "0\n2\n4\n"}
    flags = ["--path", "t.jsonl", "--answers", "a.lst"]
    add(files, *flags, *advised(add(files, *flags, code=2)))
    empty.make()
    assert [task.expected for task in scenarios()] == ["0", "2", "4"]


def test_answers_that_are_out_of_step_are_refused(empty, add):
    files = {"t.jsonl": ASKED, "a.jsonl": [{"answer": 2 * n} for n in range(3)]}
    flags = ["--path", "t.jsonl", "--answers", "a.jsonl", "--id", "@position", "--leave-out", "t.jsonl:2", "broken"]
    assert_error(add(files, *flags, code=2), "2 records cannot be joined by position to 3 answers", "both files")
    add(files, *flags, "--leave-out", "a.jsonl:2", "its answer")
    empty.make()
    assert ([task.expected for task in scenarios()], rules(empty)) == ([0, 4], [])
    empty("pin", "d", add.commit(files | {"t.jsonl": ASKED[1:]}))
    empty("pull")
    assert_error(empty("build", code=2), "1 record cannot be joined by position to 2 answers")


def test_a_named_file_that_is_missing_is_said(empty, add):
    files = {"t.jsonl": [{"id": n, "audio": f"{n}.wav", "question": "What?", "answer": n} for n in range(3)]}
    clips = {f"{n}.wav": CLIPS[n] for n in range(2)}
    assert_error(add(files | clips, "--path", "t.jsonl", code=2), '"2.wav"', "no file", "--leave-out 2 REASON")
    asked = add(files, "--path", "t.jsonl", "--input", "question", code=2)
    assert_asks(asked, "no file for the audio or images in audio", "`--attachment none`")
    add(files, "--path", "t.jsonl", "--input", "question", "--attachment", "none")


@pytest.mark.parametrize("suffix", [".JSON", ".JSONL", ".JSONL.GZ", ".CSV", ".Tsv", ".csv.GZ", ".PARQUET", ".YAML"])
@pytest.mark.parametrize("is_glob", [False, True])
def test_the_case_of_a_suffix_changes_nothing(empty, add, suffix, is_glob):
    name = f"test{suffix}".lower().removesuffix(".gz")
    lines = ["question,answer", *(",".join(row.values()) for row in ROWS)]
    content = {".csv": "\n".join(lines), ".tsv": "\n".join(lines).replace(",", "\t")}.get(name[-4:], ROWS)
    data = gzip.compress(as_bytes(name, content)) if suffix.lower().endswith(".gz") else as_bytes(name, content)
    add({f"test{suffix}": data}, "--path", f"*{suffix.lower()}" if is_glob else f"test{suffix}")
    empty.make()
    assert [(each.name, each.record, each.splits) for each in scenarios()] == [
        (f"d__{n}", ROWS[n], ["test"]) for n in (0, 1)
    ]


@pytest.mark.parametrize(
    ("text", "questions"),
    [
        ("question,answer\nWhy?,So\nA, b,c\nHow?,Thus\n", ["Why?", "How?"]),
        ("question;answer,x\nWhy?;So,1\nHow?;Thus,2\n", ["Why?;So", "How?;Thus"]),
        ("Quiz\nquestion, answer\nWhy?, So\nHow?, Thus\n", ["Why?", "How?"]),
    ],
)
def test_the_flags_that_a_table_asks_for_work(add, text, questions):
    flags = advised(add({"t.csv": text}, "--path", "t.csv", code=2))
    flags += ["--input", "question;answer", "--expected", "x"] if ";" in text else []
    assert [each.input for each in add.built(text, *flags, name="t.csv")] == questions


def test_a_first_row_that_may_be_a_record_is_asked_about(add):
    assert "--columns" in add({"t.csv": "Why?\nHow?\n"}, "--path", "t.csv", code=2).err
    assert [each.input for each in add.built("Why?\nHow?\n", "--columns", "question", name="t.csv")] == [
        "Why?",
        "How?",
    ]


def test_a_header_that_stands_again_is_refused_until_it_is_left_out(add):
    text = "question,answer\nA,1\nquestion,answer\nB,2\n"
    refused = add({"t.csv": text}, "--path", "t.csv", code=2)
    assert_error(refused, "record 2", "repeats the header")
    flags = [word.replace("REASON", "A header.") for word in advised(refused)]
    assert [each.input for each in add.built(text, *flags, name="t.csv")] == ["A", "B"]


def test_a_title_is_named_and_a_quote_that_may_join_rows_is_asked_about(add):
    files = {"t.csv": 'My quiz,\nOf 2026,\nquestion,answer\n"A,1\nB",2\n'}
    asked = add(files, "--path", "t.csv", code=2)
    told = add(files, "--path", "t.csv", *advised(asked)).err
    assert "quote on line 4" in asked.err and "line 1 is taken for a title" in told and "skipped: 'Of 2026'" in told
