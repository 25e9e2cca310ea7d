const patchesOf = (scenario) =>
  data.patches.filter((each) => each.domain === scenario.domain && (each.scenarios?.includes(scenario.name) ?? true));

function patchText(patch) {
  const operation = (each) => [each.op, each.path, "value" in each ? JSON.stringify(each.value) : ""].join(" ");
  return fold(patch.name, () => block([...patch.operations.map(operation), ...patch.diff].join("\n")));
}

function drawPatches() {
  byId("altered").hidden = !data.alterations.length;
  byId("altered").append(`This is not upstream's data as it stands, so its scores may not compare with upstream's. ${data.alterations.join("; ")}.`);

  const scenario = (name) => link({ scenario: name, search: "", "scenario-domain": "", section: "scenarios" }, name);
  function touched({ scenarios: names }) {
    if (!names) return "Every scenario of its domain";
    return names.length ? [lines(names.slice(0, 3).map(scenario)), names.length > 3 && `and ${count(names.length - 3)} more`] : "No scenario";
  }
  byId("patches").hidden = !data.patches.length;
  byId("patches").append(table(["File", "Record", "Touches", "Reason", "Patch"], data.patches, (each) =>
    [fileLink(`${each.domain}/${each.file}`), each.record, touched(each), each.reason, patchText(each)]));
}
