"""Steps are pure functions from files to files. A recipe names them; the build runs them and writes receipts."""

from benchpin.steps import convert, parquet
from benchpin.steps.base import Context, File, Result, Step, step

STEPS: list[Step] = [*convert.STEPS, *parquet.STEPS]

__all__ = ["STEPS", "Context", "File", "Result", "Step", "step"]
