"""Runs a real evaluation by Inspect AI, whose mock model plays a scripted agent."""

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolDef, ToolParams


def accuracy_under_inspect_ai(scenarios, script, folder, monkeypatch):
    """`script` gives a scenario's calls and words."""
    for variable in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(folder))
    by_name = {scenario.name: scenario for scenario in scenarios}

    def reply(messages, *_):
        calls, words = script(by_name[messages[0].text])
        made = sum(message.role == "tool" for message in messages)
        if made < len(calls):
            output = ModelOutput.for_tool_call("mockllm/model", *calls[made])
        else:
            output = ModelOutput.from_content("mockllm/model", words)
        output.usage = ModelUsage()  # Or else it downloads a tokenizer.
        return output

    async def answer(**kwargs):
        return "Done."

    @scorer(metrics=[accuracy()])
    def by_the_benchmarks_rules():
        async def score(state, target):
            return Score(value=int(by_name[state.sample_id].score(messages=state.messages).passed))

        return score

    names = {name for scenario in scenarios for name, _ in script(scenario)[0]}
    tools = [ToolDef(answer, name, "A tool.", ToolParams(additionalProperties=True)) for name in sorted(names)]
    samples = [Sample(input=name, id=name) for name in by_name]
    task = inspect_ai.Task(samples, solver=[use_tools(tools), generate()], scorer=by_the_benchmarks_rules())
    model = get_model("mockllm/model", custom_outputs=reply, memoize=False)
    [log] = inspect_ai.eval(task, model=model, log_dir=str(folder / "logs"), display="none")
    assert log.status == "success" and log.results.completed_samples == len(scenarios), log.error
    return log.results.scores[0].metrics["accuracy"].value
