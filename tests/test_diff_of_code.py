"""What `diff` decides of all that is outside the domains: the runtime, upstream's scoring code, and the pins."""

import json
import zipfile
from functools import cache

import pytest
from benchpin.build.data_root import DataRoot
from benchpin.build.registry import Registry
from benchpin.diff.compare import add_upstream_code, compare
from benchpin.diff.result import Diff
from benchpin.formats.earlier import in_current_format
from benchpin.formats.manifest import parse_manifest
from benchpin.release.model import open_release
from benchpin.release.scaffolds import scoring_of
from support.diffs import MANIFEST, Sides, as_built, both, by_hand, cases, frozen, major, minor, none, patch, put
from support.released import FORMAT_1, FORMAT_2, FORMAT_3

RETAIL = "tau2_retail"
OTHER_BYTES = {"sha256": "1" * 64, "size": 1}
TAU2_SCORING = "benchmarks/tau2/retail.py"
MOVE_THE_PIN = put("sources.tau2.commit", "1" * 40)
A_PATCH = {"name": "p.json", "reason": "Why not.", "file": "policy.md", "scenarios": None}
OTHER_PROMPTS = put(f"scoring.{RETAIL}.prompts", "1" * 64)


def release(*domains):
    """Returns a release of 0.2 as it would be in format 4."""
    files = frozen(*domains)
    manifest = in_current_format(json.loads(files[MANIFEST]))
    manifest.update(format_version=4, builder_tree="0" * 40)
    manifest["pins"] = {name: {"contents": "0" * 64} for name in manifest["sources"]}
    manifest["scoring"] = {name: scoring_of(DataRoot(files), name).model_dump() for name in domains}
    for domain in manifest["domains"].values():
        domain.update(extensions=[], has_all_watched=True)
    return files | {MANIFEST: json.dumps(manifest).encode()}


def new_bytes(name):
    return lambda manifest: manifest["code"].update({name: OTHER_BYTES})


def raised(part, domain=RETAIL):
    return both(new_bytes("scoring.py"), put(f"scoring.{domain}.versions.{part}", 99))


def watch(files, domain=RETAIL):
    return put(f"domains.{domain}.watched", {name: str(content) * 40 for name, content in files.items()})


MANIFESTS = {
    "the version of what all scenarios share": (raised("scenarios"), major()),
    "the version of the reader of logs": (raised("logs"), major()),
    "the version of its benchmark's scorer": (raised("tau2"), major()),
    "a part that had no say before": (raised("tau2-judge"), patch(scores_compare=None)),
    "a part that a new task calls on, in the same library": (
        put(f"scoring.{RETAIL}.versions.tau2-telecom", 1),
        none(),
    ),
    "a part that has no say any more": (
        both(new_bytes("scoring.py"), lambda it: it["scoring"][RETAIL]["versions"].pop("logs")),
        patch(scores_compare=None),
    ),
    "the runtime's code, under the same versions": (new_bytes("scoring.py"), patch()),
    "the runtime loses a module": (lambda manifest: manifest["code"].pop("scoring.py"), patch()),
    "a generated module": (new_bytes("scenarios/__init__.py"), none()),
    "the prompts that another runtime renders": (both(new_bytes("prompts.py"), OTHER_PROMPTS), major()),
    "the known issues": (put("known_issues", []), patch()),
    "a pin": (MOVE_THE_PIN, patch()),
    "the pin of a source that no file comes from": (put("sources.eva.commit", "1" * 40), patch()),
    "a patch that changes nothing else": (put(f"domains.{RETAIL}.patches", [A_PATCH]), patch()),
    "a source that nothing reads yet": (lambda it: it["sources"].update(other=it["sources"]["tau2"]), patch()),
    "the version": (put("version", "2.0.0"), none()),
}


@pytest.mark.parametrize(("change", "verdict"), **cases(MANIFESTS))
def test_a_change_that_the_manifest_records(tmp_path, change, verdict):
    old = release(RETAIL)
    assert Sides(tmp_path, old, by_hand(old, {MANIFEST: change})).verdict == verdict


def test_the_scoring_of_a_benchmark_that_is_new_to_the_release_voids_no_score(tmp_path):
    new = by_hand(release(RETAIL, "eva_itsm"), {MANIFEST: raised("eva", "eva_itsm")})
    assert Sides(tmp_path, release(RETAIL), new).verdict == minor(added="1 10 2")


def test_a_patch_that_goes_or_is_reworded_is_a_patch_too(tmp_path):
    def side(*patches):
        return by_hand(release(RETAIL), {MANIFEST: put(f"domains.{RETAIL}.patches", list(patches))})

    for status, new in {"removed": side(), "changed": side(A_PATCH | {"reason": "Why?"})}.items():
        told = Sides(tmp_path / status, side(A_PATCH), new).json
        assert (told["bump"], [each["status"] for each in told["patches"]]) == ("patch", [status])


def unknown_scoring(manifest):
    new_bytes("errors.py")(manifest)
    del manifest["scoring"][RETAIL]


@pytest.mark.parametrize(
    ("change", "of_retail"),
    **cases(
        {
            "a raised version": (raised("tau2"), False),
            "an unknown version": (unknown_scoring, None),
            "a watched file": (both(MOVE_THE_PIN, watch({"grade.py": 2})), None),
            "a file that is not watched": (both(MOVE_THE_PIN, put("pins.tau2.contents", "1" * 64)), None),
        }
    ),
)
def test_each_domain_has_a_verdict_of_its_own(change, of_retail):
    old = release(RETAIL, "eva_itsm")
    result = compare(open_release(old), open_release(by_hand(old, {MANIFEST: change})), Registry())
    assert [result.of_domain(name).scores_compare for name in (RETAIL, "eva_itsm")] == [of_retail, True]
    assert not result.may_hide_changes


@pytest.mark.parametrize("side", [0, 1])
def test_where_the_data_changed_too_another_runtimes_prompts_leave_the_verdict_open(tmp_path, side):
    harmless = as_built(release(RETAIL), {f"{RETAIL}/tasks.json": put("0.description.purpose", "Another.")})
    pair = [release(RETAIL), by_hand(harmless, {MANIFEST: new_bytes("prompts.py")})]
    assert Sides(tmp_path / "the same", *pair).verdict == patch(changed="0")
    one_library = [by_hand(release(RETAIL), {MANIFEST: OTHER_PROMPTS}), harmless]
    assert Sides(tmp_path / "one library", *one_library).verdict == patch(changed="0")
    pair[side] = by_hand(pair[side], {MANIFEST: OTHER_PROMPTS})
    assert Sides(tmp_path / "other", *pair).verdict == patch(scores_compare=None, changed="0")


def test_a_new_task_changes_the_digest_of_the_prompts_and_is_still_an_addition(tmp_path):
    def without_the_last(files):
        return as_built(
            files,
            {
                f"{RETAIL}/{name}": lambda it, key=key: (it[key] if key else it).pop()
                for name, key in (("tasks.json", ""), ("index.json", "scenarios"))
            },
        )

    old = without_the_last(release(RETAIL))
    old = by_hand(old, {MANIFEST: put(f"scoring.{RETAIL}", scoring_of(DataRoot(old), RETAIL).model_dump())})
    new = by_hand(release(RETAIL), {MANIFEST: new_bytes("errors.py")})
    assert Sides(tmp_path, old, new).verdict == minor(added="2")


@pytest.mark.parametrize("released", [FORMAT_1, FORMAT_2, FORMAT_3], ids=["0.1", "0.2", "0.3"])
def test_an_earlier_format_has_no_versions_so_only_the_very_same_runtime_compares(tmp_path, released):
    old = frozen(RETAIL, released=released)
    assert Sides(tmp_path / "same", old, old).verdict == none()
    other = by_hand(old, {MANIFEST: new_bytes("errors.py")})
    assert Sides(tmp_path / "other", old, other).verdict == patch(scores_compare=None)


def test_one_side_with_versions_is_not_enough(tmp_path):
    pair = frozen(RETAIL), by_hand(release(RETAIL), {MANIFEST: new_bytes("errors.py")})
    for name, sides in {"up": pair, "down": pair[::-1]}.items():
        assert Sides(tmp_path / name, *sides).verdict == patch(scores_compare=None)


@pytest.mark.parametrize("change", [None, both(put("code", {}), put("scoring", {}))], ids=["no manifest", "an export"])
def test_a_side_that_does_not_name_its_runtime_leaves_the_verdict_open(tmp_path, change):
    named = release(RETAIL)
    unnamed = by_hand(named, {MANIFEST: change})
    assert Sides(tmp_path / "new", named, unnamed).verdict == none(scores_compare=None)
    assert Sides(tmp_path / "old", unnamed, named).verdict == none(scores_compare=None)


@pytest.mark.parametrize(
    ("files", "scores_compare"),
    **cases(
        {
            "files of no known family": ({"notes/a.txt": b"A."}, True),
            "a DB": ({"tau2_retail/db.json": b"{}"}, True),
            "tasks": ({"tau2_retail/tasks.json": b"[]"}, None),
            "an index": ({"jobs/index.json": b'{"family": "generic", "records": {"file": ""}}'}, None),
        }
    ),
)
def test_only_scenarios_need_a_runtime(tmp_path, files, scores_compare):
    assert Sides(tmp_path, files, files).verdict == none(scores_compare)


def test_a_release_with_no_index_still_has_its_runtime_compared(tmp_path):
    old = as_built(release(RETAIL), {f"{RETAIL}/index.json": None})
    assert Sides(tmp_path, old, by_hand(old, {MANIFEST: raised("tau2")})).verdict == major()


SAME = "Old scores still compare."
CHANGED = "It is not known whether old scores compare: upstream's scoring code changed."
WATCHED_FILES = {
    "none changes": ({"grade.py": 1}, {"grade.py": 1}, True, SAME),
    "one changes": ({"grade.py": 1, "env.py": 1}, {"grade.py": 2, "env.py": 1}, None, CHANGED),
    "the first one comes": ({}, {"grade.py": 1}, None, CHANGED),
    "the last one goes": ({"grade.py": 1}, {}, None, CHANGED),
    "none is watched, and upstream's other files stay": ({}, {}, True, SAME),
}


@pytest.mark.parametrize(("before", "after", "scores_compare", "sentence"), **cases(WATCHED_FILES))
def test_upstreams_scoring_code_when_a_pin_moves(tmp_path, before, after, scores_compare, sentence):
    old = by_hand(release(RETAIL), {MANIFEST: watch(before)})
    sides = Sides(tmp_path, old, by_hand(old, {MANIFEST: both(MOVE_THE_PIN, watch(after))}))
    assert sides.verdict == patch(scores_compare)
    assert sides.diff().out.endswith(f"{sentence}\n")


@pytest.mark.parametrize(
    ("old_url", "new_url", "link"),
    [
        ("https://a.invalid/r.git", "https://a.invalid/r.git", f"https://a.invalid/r/compare/{'0' * 40}...{'1' * 40}"),
        ("https://a.invalid/r.git", "https://b.invalid/r.git", None),
        ("../r", "../r", None),
    ],
)
def test_the_watched_file_that_changed_is_named_with_a_link_if_there_is_one(tmp_path, old_url, new_url, link):
    def side(url, commit, files):
        pin = both(put("sources.tau2.url", url), put("sources.tau2.commit", commit * 40))
        return by_hand(release(RETAIL), {MANIFEST: both(pin, watch(files))})

    sides = Sides(tmp_path, side(old_url, "0", {"a.py": 1, "b.py": 1}), side(new_url, "1", {"a.py": 2, "b.py": 1}))
    assert sides.json["upstream_code"] == {RETAIL: {"files": ["a.py"], "url": link}}


def test_to_watch_more_files_at_the_same_commit_is_no_change_to_them(tmp_path):
    old = release("eva_itsm")
    source = json.loads(old[MANIFEST])["domains"]["eva_itsm"]["recipe"]["source"]
    [other_source] = {"eva_2", "eva_bench"} - {source}
    watching = by_hand(old, {MANIFEST: watch({"grade.py": 1}, "eva_itsm")})
    assert Sides(tmp_path / "alone", old, watching).verdict == none()
    moved = by_hand(watching, {MANIFEST: put(f"sources.{other_source}.commit", "1" * 40)})
    assert Sides(tmp_path / "with another pin", old, moved).verdict == patch()


def test_a_watch_on_a_source_that_gives_no_file_leaves_the_verdict_open(tmp_path):
    watching = put(f"domains.{RETAIL}.recipe.watch", ["grade.py"])
    unread = both(put(f"domains.{RETAIL}.recipe.source", "eva"), watch({}))
    for name, (change, scores_compare) in {"seen": (watch({"grade.py": 1}), True), "unseen": (unread, None)}.items():
        side = by_hand(release(RETAIL), {MANIFEST: both(watching, change)})
        assert Sides(tmp_path / name, side, side).json["scores_compare"] is scores_compare


def test_a_source_that_gives_no_file_casts_no_doubt_where_nothing_is_watched(tmp_path):
    side = by_hand(release(RETAIL), {MANIFEST: put(f"domains.{RETAIL}.recipe.source", "eva")})
    assert Sides(tmp_path, side, side).verdict == none()


def test_nothing_is_said_of_upstreams_code_while_a_domains_own_pins_stay(tmp_path):
    old = by_hand(release(RETAIL), {MANIFEST: watch({})})
    new = by_hand(old, {MANIFEST: put("sources.eva.commit", "1" * 40)})
    assert Sides(tmp_path, old, new).json["caveats"] == []


@pytest.mark.parametrize("released", [FORMAT_1, FORMAT_2, FORMAT_3], ids=["0.1", "0.2", "0.3"])
def test_an_earlier_format_records_too_little_to_judge_a_moved_pin(tmp_path, released):
    early = frozen(RETAIL, released=released)
    if released != FORMAT_1:
        early = by_hand(early, {MANIFEST: watch({"grade.py": 1})})
    late = by_hand(early, {MANIFEST: MOVE_THE_PIN})
    for name, pair in {"up": (early, late), "down": (late, early)}.items():
        told = Sides(tmp_path / name, *pair).json
        assert told["scores_compare"] is None and "not all of its scoring code is watched" in told["caveats"][-1]


def test_a_source_that_one_side_does_not_record_is_not_compared(tmp_path):
    recorded = by_hand(release(RETAIL), {MANIFEST: both(watch({"grade.py": 1}), put("pins", {}))})
    other_source = both(put(f"domains.{RETAIL}.recipe.source", "unread"), watch({}))
    unrecorded = by_hand(recorded, {MANIFEST: both(MOVE_THE_PIN, other_source)})
    for name, pair in {"new": (recorded, unrecorded), "old": (unrecorded, recorded)}.items():
        assert Sides(tmp_path / name, *pair).json["scores_compare"] is None


OTHER_FILES = both(MOVE_THE_PIN, put("pins.tau2.contents", "1" * 64))


@pytest.mark.parametrize("watches_all", [(True, True), (True, False), (False, True)])
def test_other_files_may_change_only_if_both_sides_watch_all_the_scoring_code(tmp_path, watches_all):
    old, new = (
        by_hand(
            release(RETAIL), {MANIFEST: both(watch({"grade.py": 1}), put(f"domains.{RETAIL}.has_all_watched", it))}
        )
        for it in watches_all
    )
    assert Sides(tmp_path, old, by_hand(new, {MANIFEST: OTHER_FILES})).verdict == patch(all(watches_all) or None)


def test_a_vouch_holds_only_since_the_commit_that_it_names(tmp_path):
    old = release(RETAIL)
    for since, scores_compare in {
        json.loads(old[MANIFEST])["sources"]["tau2"]["commit"]: True,
        "2" * 40: None,
    }.items():
        vouch = put("pins.tau2.vouch", {"since": since, "reason": "Only a log line."})
        new = by_hand(old, {MANIFEST: both(OTHER_FILES, vouch)})
        assert Sides(tmp_path / since, old, new).verdict == patch(scores_compare)


def reading(main, **sources):
    """Returns the manifest of a domain that reads these sources. Each is a letter for its URL, and its commit."""
    stored = json.loads(release(RETAIL)[MANIFEST])
    domain = stored["domains"][RETAIL]
    pins = {name: {"url": pin[0], "commit": pin[1] * 40} for name, pin in sources.items()}
    stored["sources"] = {name: stored["sources"]["tau2"] | pin for name, pin in pins.items()}
    domain["receipts"] = [domain["receipts"][0] | {"source": name} for name in sources]
    domain["recipe"]["source"] = main
    return parse_manifest(stored | {"pins": {}})


BOTH = {"main": "m", "a": "A1", "m": "M2"}
MOVES = {
    "nothing moves": (BOTH, BOTH, {}),
    "the main source is replaced": (BOTH, {"main": "n", "a": "A1", "n": "N3"}, {"n": "2"}),
    "it moves to the commit of another": (BOTH, BOTH | {"m": "M1"}, {"m": "2"}),
    "another moves to its commit": (BOTH, BOTH | {"a": "A2"}, {}),
    "another is renamed, and moves": (BOTH, {"main": "m", "b": "A3", "m": "M2"}, {"b": "1"}),
    "another repository brings data": (BOTH, BOTH | {"c": "C3"}, {}),
    "it stands in for the main source": ({"main": "x", "a": "A1"}, {"main": "x", "c": "C3"}, {"c": "1"}),
    "the main source was not read": ({"main": "x", "a": "A1"}, {"main": "n", "n": "N3"}, {"n": "1"}),
    "nothing was read": ({"main": "m"}, {"main": "m", "m": "M2"}, {}),
}


@pytest.mark.parametrize(("old", "new", "since"), **cases(MOVES))
def test_which_move_casts_a_doubt_whatever_the_sources_are_called(old, new, since):
    diff = Diff("old", "new")
    add_upstream_code(reading(**old), reading(**new), diff)
    assert diff.doubted_moves == {name: digit * 40 for name, digit in since.items()}
    assert diff.scores_compare is (None if since else True)


@cache
def wheel_of_0_2():
    """Returns its code, and the data of one domain."""
    with zipfile.ZipFile(FORMAT_2 / "eval_fixtures-1.0.0-py3-none-any.whl") as wheel:
        names = [name for name in wheel.namelist() if name.startswith("eval_fixtures/") and "/data/" not in name]
        code = {name: wheel.read(name) for name in names}
    return code | {f"eval_fixtures/data/{name}": data for name, data in frozen(RETAIL).items()}


def wheel_with(lines):
    wheel = dict(wheel_of_0_2())
    for name, line in lines.items():
        wheel[f"eval_fixtures/{name}"] = wheel.get(f"eval_fixtures/{name}", b"") + line
    return wheel


WHEELS = {
    "its scoring, which is not run": ({TAU2_SCORING: b"raise SystemExit(9)\n"}, none(scores_compare=None)),
    "a scenario's class": ({"scenarios/__init__.py": b"LIMIT = 1\n"}, none(scores_compare=None)),
    "a module that it does not list": ({"judging.py": b"LIMIT = 1\n"}, none(scores_compare=None)),
    "what macOS leaves there": ({".DS_Store": b""}, none()),
}


@pytest.mark.parametrize(("lines", "verdict"), **cases(WHEELS))
def test_a_wheels_own_code_outranks_its_manifest(tmp_path, lines, verdict):
    assert Sides(tmp_path, frozen(RETAIL), wheel_with(lines)).verdict == verdict
