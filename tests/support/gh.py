"""A stand-in for the `gh pr` commands. It keeps its pull requests, and a log of changes, in the file GH_STATE."""

import argparse
import json
import os
import sys
from pathlib import Path

FIELDS = {"number", "state", "isDraft", "body", "title", "isCrossRepository", "headRefName", "baseRefName"}


def parse():
    parser = argparse.ArgumentParser()
    parser.add_argument("noun", choices=["pr"])
    verbs = parser.add_subparsers(dest="verb", required=True)
    listing, create, edit, ready = map(verbs.add_parser, ["list", "create", "edit", "ready"])
    for option in ("--head", "--state", "--json"):
        listing.add_argument(option, required=True)
    for option in ("--head", "--base"):
        create.add_argument(option, required=True)
    create.add_argument("--draft", action="store_true")
    for verb in (create, edit):
        verb.add_argument("--title", required=True)
        verb.add_argument("--body-file", type=Path, required=True)
    for verb in (edit, ready):
        verb.add_argument("number", type=int)
    ready.add_argument("--undo", action="store_true")
    return parser.parse_args()


def main():
    asked = parse()
    file = Path(os.environ["GH_STATE"])
    state = json.loads(file.read_text())
    pulls = state["pulls"]
    if not os.environ.get("GH_TOKEN") or asked.verb in state["refused"]:
        sys.exit("GitHub Actions is not permitted to do that")
    if asked.verb == "list":
        fields = asked.json.split(",")
        assert set(fields) <= FIELDS and asked.state == "all"
        print(json.dumps([{key: pull[key] for key in fields} for pull in pulls if pull["headRefName"] == asked.head]))
        return
    if asked.verb == "create":
        head = {"headRefName": asked.head, "isCrossRepository": False, "state": "OPEN"}
        assert not any(head.items() <= pull.items() for pull in pulls)
        pulls.append(head | {"number": len(pulls) + 1, "baseRefName": asked.base, "isDraft": asked.draft})
        asked.number = len(pulls)
    pull = pulls[asked.number - 1]
    if asked.verb == "ready":
        pull["isDraft"] = asked.undo
    else:
        pull |= {"title": asked.title, "body": asked.body_file.read_text(encoding="utf-8")}
        assert len(pull["body"]) <= 65_536
    state["log"].append(asked.verb)
    file.write_text(json.dumps(state))


if __name__ == "__main__":
    main()
