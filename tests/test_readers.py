import datetime
import json
import runpy
import time

import jsonschema
import pytest
import tomlkit
from benchpin.build.data_root import DataRoot
from benchpin.build.registry import Registry
from benchpin.errors import BenchpinError
from benchpin.families.base import schema_named
from benchpin.formats.documents import escaped
from benchpin.readers import read_value
from benchpin.readers.json_format import read_json, write_json
from benchpin.readers.paths import matching
from benchpin.readers.schemas import plainly_fits, validate
from benchpin.steps import Context, File
from benchpin.steps.convert import materialize
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.strategies import json_values
from support.workspace import CHECKOUT, snapshot

CONTEXT = Context("domain", None, Registry().model)
toml_step = Registry().step("toml", Registry().family("generic"))


@given(json_values)
@example([1e16, 1e-7, -0.0, 5.0, 2**64, -(2**63) - 1, 5e-324, "\x7f/é", {}, [], {"": [{}]}])
def test_the_fast_writer_is_json_dumps(value):
    assert write_json(value) == (json.dumps(value, indent=2) + "\n").encode()


@given(json_values)
@example([10**400, 0.1 + 0.2, 1.7976931348623157e308, 2**53 + 1])
def test_the_fast_reader_is_json_loads(value):
    text = json.dumps(value)
    assert repr(read_json(text.encode(), "f")) == repr(json.loads(text))


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("f.json", b'{"a": {"k": 1, "k": 2}}', "/a/k: duplicate key 'k'"),
        ("f.json", b'{"k": 1, "k": "\\u003a"}', "duplicate key"),
        ("f.json", b'{"k": 1, "\\u006b": 1}', "duplicate key"),
        ("f.json", b'{"a": [NaN]}', "/a/0: NaN"),
        ("f.json", b"[1e999]", "/0: NaN, Infinity"),
        ("f.json", b'{\n"a": 1,\n}', "not valid JSON"),
        ("f.json", b'[\n"\xff"]', "line 2: byte 0xff"),
        ("f.json", b"[" + b"1" * 5000 + b"]", "4,300 digits"),
        ("f.jsonl", b"{}\n\n{", "line 3"),
        ("f.yaml", b"a: 1\nb: 2\na: 3", "line 3: duplicate key"),
        ("f.yaml", b"a: !!python/object:os.system x", "tag"),
        ("f.yaml", b"a: &a [*a]", "aliases"),
        ("f.yaml", b"a: [1", "not valid YAML"),
        ("f.toml", b"a = 1\na = 2\n", "line 2"),
    ],
)
def test_bad_input_is_named_with_its_place(name, data, words):
    with pytest.raises(BenchpinError) as raised:
        read_value(data, name)
    assert raised.value.file == name and words in raised.value.summary and raised.value.fix


@pytest.mark.parametrize(
    ("name", "data", "place", "pointer"),
    [
        ("f.json", b'{"a/b": [NaN]}', "/a~1b/0", "/a~1b/0"),
        ("f.jsonl", b'{}\n{"a": {"k": 1, "k": 2}}', "line 2, /a/k", "/a/k"),
        ("f.jsonl", b"NaN", "line 1", ""),
        ("f.yaml", b"a: 1\na: 2", "line 2", ""),
    ],
)
def test_an_error_has_the_pointer_of_its_place(name, data, place, pointer):
    with pytest.raises(BenchpinError) as raised:
        read_value(data, name)
    assert (raised.value.place, raised.value.pointer) == (place, pointer)


@pytest.mark.parametrize("suffix", ["json", "yaml", "toml"])
@pytest.mark.parametrize("depth", [101, 1_000_000])
def test_deep_nesting_is_refused(suffix, depth):
    with pytest.raises(BenchpinError, match="nesting is deeper than the limit of 100"):
        read_value(b"a = " * (suffix == "toml") + b"[" * depth + b"]" * depth, f"f.{suffix}")


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_nesting_at_the_limit_is_read(suffix):
    assert str(read_value(b"[" * 100 + b"]" * 100, f"f.{suffix}")).count("[") == 100


def test_an_alias_bomb_is_refused_before_it_is_built():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 30)]
    started = time.process_time()
    with pytest.raises(BenchpinError, match="aliases expand past"):
        read_value("\n".join(["l0: &l0 x", *levels]).encode(), "f.yaml")
    assert time.process_time() - started < 1


def test_yaml_is_read_as_version_1_2():
    text = b"base: &b {no: no, day: 2025-01-01, at: 12:30}\nown: {<<: *b, at: 010, 5: !!str 5, f: 1e3, n: ~}"
    assert read_value(text, "f.yaml")["own"] == {
        "no": "no",
        "day": "2025-01-01",
        "at": 10,
        "5": "5",
        "f": 1e3,
        "n": None,
    }


_toml_scalars = st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False, allow_infinity=False)
_toml_text = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x1b"))
_toml_values = st.recursive(_toml_scalars | _toml_text | st.dates(), st.lists, max_leaves=8)


@given(st.dictionaries(_toml_text, _toml_values | st.dictionaries(_toml_text, _toml_values)))
def test_toml_to_json_keeps_every_value(value):
    converted = toml_step.run(File("f.toml", tomlkit.dumps(value).encode(), "f"), CONTEXT).files[0]
    expected = json.dumps(value, sort_keys=True, default=datetime.date.isoformat)
    assert json.dumps(json.loads(converted.data), sort_keys=True) == expected


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "battery_level": st.integers(0, 100),
            "wifi_ssid": st.none() | st.text(),
            "vpn_details": st.just({}),
            "app_statuses": st.dictionaries(st.text(), st.just({"app_name": "a"})),
        },
    )
)
def test_materializing_twice_changes_nothing_more(device):
    once = materialize.run(File.of("f.json", {"device": device}, "f"), CONTEXT, model="tau2-telecom-user-db")
    twice = materialize.run(File("f.json", once.files[0].data, "f"), CONTEXT, model="tau2-telecom-user-db")
    assert len(once.files[0].value["device"]) == 22
    assert (twice.files[0].data, twice.note) == (once.files[0].data, "filled in 0 defaults")


def test_globs():
    paths = ["a/x.md", "a/.hidden.md", "a/b/y.md", "a/b/c/(z)+.md", "ab/x.md"]
    assert matching("a/*.md", paths) == ["a/x.md"]
    assert matching("a/**/*.md", paths) == matching("a/**", paths) == ["a/b/c/(z)+.md", "a/b/y.md", "a/x.md"]
    assert matching("a?/x.md", paths) == ["ab/x.md"]


def test_markdown_is_made_inert():
    assert escaped("<b>|[x](http://h) @you `a`\n_i_ a_b") == (
        r"&lt;b&gt;\|\[x\](http:&#8203;//h) @&#8203;you \`a\` \_i\_ a_b"
    )


def test_the_schemas_are_those_of_the_models():
    generated = runpy.run_path(CHECKOUT / "scripts/write_schemas.py")["generated_schemas"]()
    assert snapshot(CHECKOUT / "schemas") == generated, "run scripts/write_schemas.py"


def test_the_published_schemas_are_links_to_those_that_the_current_format_checks_by():
    frozen = {path.name: path.resolve() for path in (CHECKOUT / "pipeline/benchpin/families").rglob("*.schema.json")}
    assert len(frozen) == 11 and frozen == {name: (CHECKOUT / "schemas" / name).resolve() for name in frozen}


@given(st.sampled_from(["id", "user_tools", "initial_state", "evaluation_criteria", "user_scenario"]), json_values)
@example("evaluation_criteria", {"actions": [{"name": 5}]})
@example("initial_state", {"initialization_actions": [{"env_type": "other", "func_name": "f"}]})
def test_the_fast_form_of_a_schema_judges_as_the_file_does(key, value):
    def passes(schema):
        try:
            validate([{"id": "1", "user_scenario": {"instructions": "text"}, key: value}], schema, "f", "s")
        except BenchpinError:
            return False
        return True

    as_shipped = json.loads((CHECKOUT / "schemas/tau2-tasks.schema.json").read_bytes())
    assert passes(schema_named("tau2-tasks")) == passes(as_shipped)


def schemas_of(inner):
    keywords = {
        "type": st.sampled_from(["object", "array", "string", "integer", "number", "boolean", ["null", "integer"]]),
        "enum": st.lists(small_values, min_size=1, max_size=3),
        "const": small_values,
        "anyOf": st.lists(inner, min_size=1, max_size=2),
        "required": st.lists(st.sampled_from("ab"), unique=True),
        "properties": st.dictionaries(st.sampled_from("ab"), inner),
        "patternProperties": st.dictionaries(st.just("a"), inner),
        "additionalProperties": inner,
        "propertyNames": inner,
        "items": inner,
        "minLength": st.integers(0, 2),
        "maximum": st.just(0),
        "pattern": st.sampled_from(["a", r"\S"]),
    }
    chosen = st.lists(st.sampled_from(sorted(keywords)), max_size=3, unique=True)
    return chosen.flatmap(lambda names: st.fixed_dictionaries({name: keywords[name] for name in names}))


small_values = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.0, 0.5, "", " ", "a", "ba"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=4,
)


@settings(max_examples=400)
@given(st.lists(small_values, min_size=5, max_size=5), st.recursive(st.booleans(), schemas_of, max_leaves=4))
@example([True, [1]], {"type": "integer"})
@example([True, 0], {"enum": [1, False]})
@example([{"a": 1}, {"b": 1}], {"properties": {"a": {"type": "null"}}, "additionalProperties": False})
def test_what_plainly_fits_a_schema_fits_it_for_jsonschema_too(values, schema):
    validator = jsonschema.Draft202012Validator(schema)
    assert [value for value in values if plainly_fits(value, schema) and not validator.is_valid(value)] == []


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\n \n"])
def test_json_lines_end_as_any_editor_ends_them_and_nowhere_else(ending):
    data = ending.join(['"a\u2028b\x85"', "2"]).encode()
    assert read_value(data, "f.jsonl") == DataRoot({"f.jsonl": data}).load("f.jsonl") == ["a\u2028b\x85", 2]
