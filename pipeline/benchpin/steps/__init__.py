"""Steps: pure functions from files to files. A recipe names them; the engine runs them and writes the receipts."""

from benchpin.steps import convert, materialize
from benchpin.steps.base import Context, File, Result, Step, step

STEPS: list[Step] = [*convert.STEPS, materialize.materialize]

__all__ = ["STEPS", "Context", "File", "Result", "Step", "step"]
