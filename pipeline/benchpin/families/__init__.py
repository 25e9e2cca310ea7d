"""A family tells the build and the audit about one benchmark. Its scoring is in `runtime/benchmarks/`."""

from benchpin.families.base import Family
from benchpin.families.domain import Domain
from benchpin.families.eva import Eva
from benchpin.families.generic import Generic
from benchpin.families.tau2 import Tau2

FAMILIES: dict[str, Family] = {family.name: family for family in (Tau2(), Eva(), Generic())}

__all__ = ["FAMILIES", "Domain", "Family"]
