"""Makes miniature upstreams of our own, in the benchmarks' layouts, for the offline run and for the tests."""

from typing import Any

from benchpin.workspace.sample import eva, tau2

SAMPLE_FOLDER = "sample-upstream"
_LICENSE = {"LICENSE": b"MIT License\n\nThis sample data is part of benchpin, and is under benchpin's licence.\n"}

Revision = tuple[str, str, dict[str, bytes]]
"""The source that pins it, its tag, and its files."""


def sample_repositories() -> dict[str, list[Revision]]:
    """Returns the revisions of each repository by `<host>/<path>`, so that the folder of them is also a mirror."""
    return {
        "sample.invalid/tau2": [("tau2", "v1", tau2.files() | _LICENSE)],
        "sample.invalid/eva": [
            ("eva", "v1", eva.git_files(["airline"]) | _LICENSE),
            ("eva_2", "v2", eva.git_files(["airline", "itsm", "medical_hr"]) | _LICENSE),
            ("eva_multilingual", "v3", eva.multilingual_files() | _LICENSE),
        ],
        "sample.invalid/datasets/sample/eva-bench": [("eva_bench", "v1", eva.hub_files())],
    }


def sample_edits() -> list[tuple[tuple[str, ...], Any]]:
    """Returns the other changes to the default `params.yaml`, each a path and a value. The recipes stay the same."""
    fault = {"rule": "action-unknown-id", "scenario": "2", "value": "7000000009"}
    return [
        (("version",), "1.0.0"),
        (("max_file_bytes",), 64_000),
        (("domains", "eva_airline", "hand_authored"), ["1.1.2"]),
        (("domains", "eva_airline", "aliases"), {"voluntary_date_change": "1.1.2"}),
        (("accepted",), {"tau2_retail": [fault | {"reason": "The sample's one planted fault."}]}),
    ]
