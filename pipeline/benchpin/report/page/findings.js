// A row stands for `count` findings. That of a domain-wide rule has them as its `members`, and no scenario.
const STATUSES = new Map([
  ["error", (row) => row.severity === "error"],
  ["open error", (row) => row.severity === "error" && !row.accepted],
  ["accepted", (row) => row.accepted],
  ["warning", (row) => row.severity === "warning" && !row.accepted],
]);

const standing = (row) => [marked(row.severity), row.accepted && [", ", marked("accepted")]];
const acceptance = (row) => row.accepted && row.reason && quiet(`Accepted because: ${row.reason}`);
const findingsIn = (rows) => sum(rows.map((row) => row.count));

function findingTable(rows, linkToTask = taskLink) {
  function members(row) {
    const member = (each) => [each.scenario && [linkToTask(row.domain, each.scenario), ": "], each.message];
    const others = row.count - row.members.length;
    return [list(row.members, member), others > 0 && quiet(`For ${count(others)} more, use `, code("audit --all"))];
  }
  return table(["Status", "Rule", "Domain", "Where", "Finding"], rows, (row) => [
    standing(row),
    row.rule,
    row.domain,
    row.scenario ? linkToTask(row.domain, row.scenario) : fileLink(row.file),
    [row.members ? fold(row.message, () => members(row)) : row.message, acceptance(row)],
  ]);
}

function drawFindings() {
  const rows = data.findings;
  choices("finding-status", STATUSES.keys());
  choices("finding-domain", Object.keys(data.scenarios).concat(rows.map((row) => row.domain)));
  choices("finding-rule", rows.map((row) => row.rule).sort());
  const tableFor = kept((status, domain, rule) => {
    const hasStatus = STATUSES.get(status) ?? (() => true);
    return findingTable(rows.filter((row) => hasStatus(row) && allows(domain, row.domain) && allows(rule, row.rule)));
  });
  view(["finding-status", "finding-domain", "finding-rule"], (status, domain, rule) => {
    const drawn = tableFor(status, domain, rule);
    const shown = drawn.pages.items;
    const found = findingsIn(shown);
    const inRows = found === shown.length ? "" : `, in ${counted(shown.length, "row")}`;
    byId("finding-count").textContent = `${count(found)} of ${counted(findingsIn(rows), "finding")}${inRows}`;
    byId("finding-list").replaceChildren(drawn);
  });
}
