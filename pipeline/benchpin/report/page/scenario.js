// One scenario: how to reach it, and what the page shows of it.
const scenarios = Object.entries(data.scenarios).flatMap(([domain, rows]) =>
  rows.map(([name, id, user, agent, policy, details]) => ({ domain, name, id, user, agent, policy, ...details })));
const namesOf = (scenario) => [scenario.name, ...(scenario.aliases ?? [])];
const scenarioByName = new Map(scenarios.flatMap((each) => namesOf(each).map((name) => [name, each])));

const taskKey = (domain, id) => `${domain}/${id}`;
const scenariosByTask = Map.groupBy(scenarios, (each) => taskKey(each.domain, each.id));
const scenariosOf = (domain, id) => scenariosByTask.get(taskKey(domain, id)) ?? [];
const singleFindings = data.findings.flatMap((row) => row.members?.map((member) => ({ ...row, ...member })) ?? row);
const findingsByTask = Map.groupBy(singleFindings.filter((row) => row.scenario), (row) =>
  taskKey(row.domain, row.scenario));
const findingsOf = (scenario) => findingsByTask.get(taskKey(scenario.domain, scenario.id)) ?? [];

function scenarioLink(name, text = name) {
  if (!scenarioByName.has(name)) return text;
  return link({ section: "scenarios", search: "", "scenario-domain": "", scenario: name }, text);
}

function taskLink(domain, id, text = id) {
  const [first] = scenariosOf(domain, id);
  return first ? scenarioLink(first.name, text) : text;
}

// All that `drawScenario` shows of the scenario itself, for the search.
function ownTextsOf(scenario) {
  return [
    scenario.splits,
    findingsOf(scenario).map((row) => [row.rule, row.message, row.reason]),
    patchesOf(scenario).map((patch) => [patch.name, patch.file, patch.reason, patchText(patch)]),
    scenario.changes?.map(textOf),
    scenario.actions,
    scenario.conditions?.map(textOf),
    scenario.expected,
    scenario.files,
    textOf(scenario.own ?? scenario.user),
  ];
}

function drawSolution(scenario) {
  function action([text, failure]) {
    return make("li", {}, code(text), failure && make("div", {}, toned("error", "fails"), `: ${failure}`));
  }
  function changes() {
    if (!scenario.changes.length) return quiet("The DB does not change.");
    const cells = (row) => textOf(row).split("\n").map(code);
    return table(["Field", "Before", "After"], scenario.changes, cells, MORE_ROWS);
  }
  const conditions = () => make("ul", {}, scenario.conditions.map((line) => make("li", {}, textOf(line))));
  const file = (name) => fileLink(`${scenario.domain}/${name}`, name);
  return [
    scenario.changes && fold("Expected change to the DB", changes, true),
    scenario.actions && fold("Gold actions", () => make("ol", {}, scenario.actions.map(action)), true),
    scenario.conditions && fold("Judged by", conditions, true),
    scenario.expected && fold("Expected answer", () => block(scenario.expected), true),
    scenario.files && fold("Its files", () => list(scenario.files, file), true),
  ];
}

function drawScenario(scenario) {
  const facts = [`Upstream id ${scenario.id}.`];
  if (scenario.aliases) facts.push(`Also called ${scenario.aliases.join(", ")}.`);
  if (scenario.splits) facts.push(`Splits: ${scenario.splits.join(", ")}.`);
  const remark = (...content) => make("div", { className: "finding" }, content);
  const finding = (row) => remark(standing(row), ` ${row.message} `, toned("quiet", `[${row.rule}]`), acceptance(row));
  const patch = (each) => remark(marked("patched"), ` in ${each.file}: ${each.reason}`, patchFold(each));
  const agentPrompt = textOf(scenario.agent) + textOf(scenario.policy);
  return make("div", {},
    make("h3", {}, scenario.name),
    quiet(facts.join(" ")),
    findingsOf(scenario).map(finding),
    patchesOf(scenario).map(patch),
    drawSolution(scenario),
    fold(agentPrompt ? "Caller's prompt" : "Input", () => block(textOf(scenario.user)), true),
    agentPrompt && fold("Agent's prompt", () => block(agentPrompt)));
}
