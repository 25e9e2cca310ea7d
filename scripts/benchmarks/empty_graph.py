"""Keeps a workspace's graph, and swaps each command for one that only makes its outputs exist."""

import sys
from pathlib import Path

import yaml

path = Path(sys.argv[1], "dvc.yaml")
graph = yaml.safe_load(path.read_bytes())
domains = yaml.safe_load(path.with_name("params.yaml").read_bytes())["domains"]
fingerprints = ["audit", "scaffold", *(f"{stage}/{domain}" for stage in ("pull", "build") for domain in domains)]
for stage in (stage.get("do", stage) for stage in graph["stages"].values()):
    outputs = [*stage["outs"], *stage.get("metrics", [])]
    files = [output if Path(output).suffix or "SUMS" in output else f"{output}/empty" for output in outputs]
    if stage["cmd"].endswith("fingerprint"):  # Later stages depend on single files of its output.
        files = [f"data/fingerprints/{name}" for name in fingerprints]
    stage["cmd"] = f"mkdir -p {' '.join(file.rpartition('/')[0] for file in files)} && touch {' '.join(files)}"
path.write_text(yaml.safe_dump(graph, sort_keys=False))
