"""A stand-in for `gh`. It keeps its pull requests, and a log of changes, in the file GH_STATE.

Like the real one, it lists 30 unless it is told otherwise. It must be told its repository, and has no `pr edit`.
"""

import argparse
import json
import os
import sys
from pathlib import Path

FIELDS = {"number", "state", "isDraft", "body", "title", "isCrossRepository", "headRefName", "baseRefName"}
HOST, REPOSITORY = "github.invalid", "me/fixtures"


def parse():
    parser = argparse.ArgumentParser()
    verbs = parser.add_subparsers(dest="verb", required=True)
    listing, create, ready, close, api = map(verbs.add_parser, ["list", "create", "ready", "close", "api"])
    for option in ("--head", "--state", "--json"):
        listing.add_argument(option, required=True)
    listing.add_argument("--limit", type=int, default=30)
    for option in ("--head", "--base", "--title", "--body-file"):
        create.add_argument(option, required=True)
    create.add_argument("--draft", action="store_true")
    for verb in (ready, close):
        verb.add_argument("number", type=int)
    ready.add_argument("--undo", action="store_true")
    close.add_argument("--comment")
    api.add_argument("number", type=lambda path: int(path.removeprefix(f"repos/{REPOSITORY}/pulls/")))
    api.add_argument("--method", choices=["PATCH"], required=True)
    api.add_argument("--hostname", choices=[HOST], required=True)
    api.add_argument("--raw-field", dest="title", type=lambda field: field.removeprefix("title="))
    api.add_argument("--field", dest="body_file", type=lambda field: field.removeprefix("body=@"))
    return parser.parse_args(sys.argv[2:] if sys.argv[1] == "pr" else sys.argv[1:])


def main():
    asked = parse()
    file = Path(os.environ["GH_STATE"])
    state = json.loads(file.read_text())
    pulls = state["pulls"]
    assert os.environ["GH_REPO"] == f"{HOST}/{REPOSITORY}"
    if not os.environ.get("GH_TOKEN") or asked.verb in state["refused"]:
        sys.exit("GitHub Actions is not permitted to do that")
    if asked.verb == "list":
        fields = asked.json.split(",")
        assert set(fields) <= FIELDS and asked.state == "all"
        found = [{key: pull[key] for key in fields} for pull in pulls[::-1] if pull["headRefName"] == asked.head]
        print(json.dumps(found[: asked.limit]))
        return
    if asked.verb == "create":
        head = {"headRefName": asked.head, "isCrossRepository": False, "state": "OPEN"}
        assert not any(head.items() <= pull.items() for pull in pulls)
        pulls.append(head | {"number": len(pulls) + 1, "baseRefName": asked.base, "isDraft": asked.draft})
        asked.number = len(pulls)
    pull = pulls[asked.number - 1]
    if asked.verb == "ready":
        pull["isDraft"] = asked.undo
    elif asked.verb == "close":
        pull |= {"state": "CLOSED", "comment": asked.comment}
    else:
        pull |= {"title": asked.title or pull["title"], "body": Path(asked.body_file).read_text(encoding="utf-8")}
        assert len(pull["body"]) <= 65_536
    state["log"].append(asked.verb)
    file.write_text(json.dumps(state))


if __name__ == "__main__":
    main()
