"""A step and a family, written against benchpin 0.2.0."""

from benchpin.families import Domain, generic, index
from benchpin.families.base import Solution
from benchpin.families.rules import Fault, Rule, RuleSet
from benchpin.steps import Context, File, Result, step

RULES = RuleSet(generic.RULES, applies=lambda domain: domain.has_db("cards.jsonl"))


@step("sign-off")
def sign_off(file: File, context: Context, name: str = "") -> Result:
    signed = File(file.name, file.data + f"{name}, {context.domain}\n".encode(), file.origin)
    signed.executable = file.executable
    return Result([signed], "signed it")


@RULES.warning("one-word-answer")
def one_word_answer(domain: Domain):
    for position, card in enumerate(domain.once("cards", lambda: domain.value("cards.jsonl"))):
        if " " not in card["answer"]:
            yield Fault(f"{card['answer']} is one word", "cards.jsonl", (position, "answer"), card["id"])


class Quiz(generic.Generic):
    name = "quiz"
    rules = RULES

    def index(self, domain, options, language):
        made = super().index(domain, options, language)
        assert isinstance(made, index.Index) and all(isinstance(rule, Rule) for rule in self.rules)
        made.variant = "flash-cards"
        for entry in made.scenarios:
            entry.splits = ["all"]
        return made

    def answer_key(self, domain):
        answers = {card["id"]: {"answer": card["answer"]} for card in domain.value("cards.jsonl")}
        return File.of("answer_key.json", {"tasks": answers}, domain.name)

    def reads(self, options, file):
        return file == "cards.jsonl"

    def watch(self, domain, recipe):
        return ["grade.sh"]

    def solution(self, domain, upstream_id, record):
        return Solution(None, [(f"say {record['answer']}", None)])
