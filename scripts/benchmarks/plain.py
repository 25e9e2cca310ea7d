"""The yardstick for generated records: parses them, writes them as indented JSON, hashes that, and packs it.

usage: plain.py RECORDS.jsonl OUT
"""

import gzip
import hashlib
import json
import sys
from pathlib import Path

records, out = map(Path, sys.argv[1:])
data = json.dumps([json.loads(line) for line in records.read_bytes().splitlines()], indent=2).encode()
out.mkdir(parents=True, exist_ok=True)
(out / "records.json").write_bytes(data)
(out / f"{hashlib.sha256(data).hexdigest()}.gz").write_bytes(gzip.compress(data, compresslevel=6))
