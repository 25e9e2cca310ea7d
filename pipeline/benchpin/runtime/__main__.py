"""`python -m eval_fixtures list`, `show NAME` and `check`."""

import argparse
import io
import json
import os
import sys
from dataclasses import asdict
from typing import Any

from .catalog import get_scenario, list_scenarios
from .integrity import check_store
from .store import FixtureError, UnknownNameError, open_store


def _list(options: argparse.Namespace) -> tuple[dict[str, Any], str]:
    names = list_scenarios(options.domain)
    return {"scenarios": names}, "\n".join(names)


def _show(options: argparse.Namespace) -> tuple[dict[str, Any], str]:
    scenario = get_scenario(options.name)
    facts = {key: getattr(scenario, key) for key in ("name", "domain", "upstream_id", "success_signals")}
    facts["known_issues"] = [asdict(issue) for issue in scenario.known_issues]
    prompts = {"user_prompt": scenario.get_user_prompt(), "agent_prompt": scenario.get_agent_prompt()}
    lines = [f"{key}: {value}" for key, value in facts.items()]
    return facts | prompts, "\n".join(lines + [f"\n===== {key} =====\n{text}" for key, text in prompts.items()])


def _check(options: argparse.Namespace) -> tuple[dict[str, Any], str]:
    store = open_store()
    problems = [{"file": name, "message": message} for name, message in check_store(store)]
    text = "\n".join(f"{problem['file']} {problem['message']}" for problem in problems)
    return {"ok": not problems, "problems": problems}, text or f"Every file under {store.root} matches the manifest."


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m eval_fixtures", description="EVAL_DATA_ROOT chooses the data.")
    commands = parser.add_subparsers(required=True)
    for name, run, summary in [
        ("list", _list, "list the scenarios"),
        ("show", _show, "show one scenario and its prompts"),
        ("check", _check, "check the files against the manifest"),
    ]:
        command = commands.add_parser(name, help=summary)
        command.add_argument("--json", action="store_true", help="print JSON")
        command.set_defaults(run=run)
    commands.choices["list"].add_argument("domain", nargs="?")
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
    except (FixtureError, UnknownNameError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1 if isinstance(error, FixtureError) else 2
    return 0 if result.get("ok", True) else 1


if __name__ == "__main__":
    sys.exit(main())
