"""Runs a real evaluation by Inspect AI, whose mock model plays a scripted agent."""

import re

import inspect_ai
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, choice, scorer
from inspect_ai.solver import generate, multiple_choice, use_tools
from inspect_ai.tool import ToolDef, ToolParams


def accuracy_under_inspect_ai(scenarios, script, folder, monkeypatch):
    """`script` gives a scenario's calls and words."""
    by_name = {scenario.name: scenario for scenario in scenarios}

    def reply(messages, *_):
        calls, words = script(by_name[messages[0].text])
        made = sum(message.role == "tool" for message in messages)
        if made < len(calls):
            return ModelOutput.for_tool_call("mockllm/model", *calls[made])
        return ModelOutput.from_content("mockllm/model", words)

    def tool(name):
        async def answer(**kwargs):  # Inspect AI keeps the name on the function, so each tool needs its own.
            return "Done."

        return ToolDef(answer, name, "A tool.", ToolParams(additionalProperties=True))

    @scorer(metrics=[accuracy()])
    def by_the_benchmarks_rules():
        async def score(state, target):
            return Score(value=int(by_name[state.sample_id].score(messages=state.messages).passed))

        return score

    names = {name for scenario in scenarios for name, _ in script(scenario)[0]}
    tools = list(map(tool, sorted(names)))
    samples = [Sample(input=name, id=name) for name in by_name]
    task = inspect_ai.Task(samples, solver=[use_tools(tools), generate()], scorer=by_the_benchmarks_rules())
    return _accuracy(task, reply, folder, monkeypatch)


def multiple_choice_accuracy(table, picks, folder, monkeypatch):
    """Runs the rows that `picks` names. The model reads the prompt, and gives the letter of the text picked for it."""
    rows = json_dataset(str(table)).filter(lambda sample: sample.id in picks)

    def reply(messages, *_):
        prompt = messages[-1].text
        [text] = {
            picks[row.id] for row in rows if f"{row.input}\n\nA) {row.choices[0]}\nB) {row.choices[1]}" in prompt
        }
        [letter] = re.findall(rf"(?m)^([A-Z])\) {re.escape(text)}$", prompt)
        return ModelOutput.from_content("mockllm/model", f"ANSWER: {letter}")

    return _accuracy(inspect_ai.Task(rows, solver=multiple_choice(), scorer=choice()), reply, folder, monkeypatch)


def _accuracy(task, reply, folder, monkeypatch):
    for variable in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(folder))

    def counted(*arguments):
        output = reply(*arguments)
        output.usage = ModelUsage()  # Or else it downloads a tokenizer.
        return output

    model = get_model("mockllm/model", custom_outputs=counted, memoize=False)
    [log] = inspect_ai.eval(task, model=model, log_dir=str(folder / "logs"), display="none")
    assert log.status == "success" and log.results.completed_samples == len(task.dataset), log.error
    return log.results.scores[0].metrics["accuracy"].value


def text_accuracy(table, replies, scorer_of_texts, folder, monkeypatch):
    """Runs a whole table. `replies` gives the model's words for each input."""

    def reply(messages, *_):
        return ModelOutput.from_content("mockllm/model", replies(messages[-1].text))

    return _accuracy(inspect_ai.Task(json_dataset(str(table)), scorer=scorer_of_texts), reply, folder, monkeypatch)
