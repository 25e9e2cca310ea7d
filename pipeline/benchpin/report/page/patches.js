function patchesOf(scenario) {
  const touches = (patch) => patch.scenarios?.includes(scenario.name) ?? true;
  return data.patches.filter((patch) => patch.domain === scenario.domain && touches(patch));
}

function patchText(patch) {
  const operation = (each) => [each.op, each.path, "value" in each ? JSON.stringify(each.value) : ""].join(" ");
  return [...patch.operations.map(operation), ...patch.diff].join("\n");
}

const patchFold = (patch) => fold(patch.name, () => block(patchText(patch)));

function touchedBy(patch) {
  const names = patch.scenarios;
  if (!names) return "Every scenario of its domain";
  if (!names.length) return "No scenario";
  const links = () => list(names, scenarioLink);
  return names.length > 3 ? fold(counted(names.length, "scenario"), links) : links();
}

function drawPatches() {
  byId("altered").hidden = !data.alterations.length;
  byId("altered").append(
    "This is not upstream's data as it stands, so its scores may not compare with upstream's. ",
    `${data.alterations.join("; ")}.`,
  );
  byId("patches").hidden = !data.patches.length;
  byId("patches").append(table(["File", "Record", "Touches", "Reason", "Patch"], data.patches, (patch) => [
    fileLink(`${patch.domain}/${patch.file}`),
    patch.record,
    touchedBy(patch),
    patch.reason,
    patchFold(patch),
  ]));
}
