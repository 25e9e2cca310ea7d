"""A stand-in for NeMo Labs Voice Agent, written from its interface: a registry, four dataclasses, the base classes."""

import json
import sys

from support.workspace import run

EVALUATION = "nemo_voice_agent/evaluation"
_S = "nemo_voice_agent.evaluation.scenarios"
_BASES = {
    "eva_airline": ["EvaAirlineBaseScenario"],
    "tau2_airline": ["Tau2AirlineBaseScenario"],
    "tau2_retail": ["Tau2RetailBaseScenario"],
    "tau2_telecom": ["Tau2TelecomBaseScenario", "Tau2TelecomWorkflowBaseScenario"],
}
_REGISTRY = """
REGISTRY = {}
class Scenario:
    pass
def register_eval_scenario(cls):
    if not issubclass(cls, Scenario):
        raise ValueError(cls)
    REGISTRY[cls.name] = cls
    return cls
"""
_CLASSES = """
from dataclasses import field, make_dataclass
def _make(name, required, /, **optional):
    defaults = [(key, object, field(default_factory=kind)) for key, kind in optional.items()]
    return make_dataclass(name, [*required, *defaults])
Persona = _make("Persona", ["role"], name=str, background=str, personality=str, language=str, accent=str)
Task = _make("Task", ["goal"], background=str)
Actions = _make("Actions", [], instructions=list, guidelines=list)
Resources = _make("Resources", [], tools=dict, documents=dict, information=list, info_sections=dict)
"""
_LIST = f"""
import json, {_S}.data
from {_S} import REGISTRY
def told(scenario):
    parts = [getattr(scenario, "user_" + part, None) for part in ("persona", "task", "actions", "resources")]
    values = [value for part in parts if part for value in vars(part).values()]
    return "\\n".join(text for value in values for text in (value if isinstance(value, list) else [str(value)]))
def row(cls):
    upstream_id = cls.eva_id if cls.name.startswith("eva") else cls.tau2_id
    return [cls.name, cls.__name__, cls.__module__.removeprefix("{_S}.data."), upstream_id, told(cls())]
print(json.dumps([row(cls) for cls in REGISTRY.values()]))
"""


def make_nemo(root):
    files = {
        "nemo_voice_agent/utils/voice_prompts.py": "VOICE_ALPHANUMERIC_RULE = 'THE VOICE RULE'\n",
        f"{EVALUATION}/scenarios/__init__.py": _REGISTRY,
        f"{EVALUATION}/scenarios/classes.py": _CLASSES,
        f"{EVALUATION}/scenarios/data/__init__.py": f"from {_S}.data import {', '.join(_BASES)}\n",
    }
    for domain, bases in _BASES.items():
        classes = "".join(f"class {base}(Scenario):\n    pass\n" for base in bases)
        files[f"{EVALUATION}/scenarios/data/{domain}/base.py"] = f"from {_S} import Scenario\n{classes}"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def registered(root):
    """In run order: name, class, module, upstream id, and all that the caller is told."""
    return json.loads(run(sys.executable, "-B", "-c", _LIST, cwd=root).out)


def load_as_nemo_does(root, name):
    file, folder = root / f"{name}.json", root / name
    if file.exists():
        return json.loads(file.read_text())
    if folder.is_dir():
        return {shard.stem: json.loads(shard.read_text()) for shard in sorted(folder.glob("*.json"))}
    raise FileNotFoundError(name)
