"""Runs the commands `python -m eval_fixtures list`, `show NAME`, `check` and `score PATH...`."""

import argparse
import io
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .catalog import get_scenario, list_scenarios
from .errors import FixtureError, UnknownNameError
from .runs.command import score_files
from .runs.text import describe
from .store import check_store, open_store


def _list(options: argparse.Namespace) -> tuple[dict[str, Any], str]:
    names = list_scenarios(options.domain, options.split, options.sound)
    return {"scenarios": names}, "\n".join(names)


def _show(options: argparse.Namespace) -> tuple[dict[str, Any], str]:
    scenario = get_scenario(options.name)
    facts = {key: getattr(scenario, key) for key in ("name", "domain", "upstream_id", "success_signals")}
    facts["known_issues"] = [asdict(issue) for issue in scenario.known_issues]
    facts["warnings"] = [asdict(issue) for issue in scenario.warnings]
    facts["patches"] = [asdict(patch) for patch in scenario.patches]
    facts["own_steps"] = scenario.own_steps
    prompts = {"user_prompt": scenario.get_user_prompt(), "agent_prompt": scenario.get_agent_prompt()}
    lines = [f"{key}: {value}" for key, value in facts.items()]
    return facts | prompts, "\n".join(lines + [f"\n===== {key} =====\n{text}" for key, text in prompts.items()])


def _check(options: argparse.Namespace) -> tuple[dict[str, Any], str]:
    store = open_store()
    problems = [{"file": name, "message": message} for name, message in check_store(store)]
    text = "\n".join(f"{problem['file']} {problem['message']}" for problem in problems)
    return {"ok": not problems, "problems": problems}, text or f"Every file under {store.root} matches the manifest."


def _score(options: argparse.Namespace) -> tuple[dict[str, Any], str]:
    result = score_files(options.runs, options.domain)
    return result, describe(result)


def main() -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description="EVAL_DATA_ROOT chooses the data.")
    commands = parser.add_subparsers(required=True)
    for name, run, summary in [
        ("list", _list, "list the scenarios"),
        ("show", _show, "show one scenario and its prompts"),
        ("check", _check, "check the files against the manifest"),
        ("score", _score, "score the results that tau2 saved, or JSON Lines files of runs"),
    ]:
        command = commands.add_parser(name, help=summary)
        command.add_argument("--json", action="store_true", help="print JSON")
        command.set_defaults(run=run)
    commands.choices["list"].add_argument("domain", nargs="?")
    commands.choices["list"].add_argument("--split", help="only one of upstream's splits")
    commands.choices["list"].add_argument("--sound", action="store_true", help="only those with no known fault")
    commands.choices["score"].add_argument("runs", type=Path, nargs="+", help="files, also gzipped, or folders")
    commands.choices["score"].add_argument("--domain", help="the domain that tau2's results are scored against")
    commands.choices["show"].add_argument("name")
    options = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        result, text = options.run(options)
        print(json.dumps(result, indent=2) if options.json else text, flush=True)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ValueError, UnknownNameError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1 if isinstance(error, FixtureError) else 2
    return 0 if result.get("ok", True) else 1


if __name__ == "__main__":
    sys.exit(main())
