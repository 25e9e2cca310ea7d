const standing = (finding) => [marked(finding.severity), finding.accepted && [", ", marked("accepted")]];
const explanation = (finding) => [finding.message, finding.accepted && quiet(`Accepted because: ${finding.reason}`)];

function findingTable(findings) {
  const place = (each) => (each.scenario ? scenarioLink(each.domain, each.scenario) : fileLink(each.file));
  return table(["Status", "Rule", "Domain", "Where", "Finding"], findings, (each) =>
    [standing(each), each.rule, each.domain, each.times ? `${count(each.times)} tasks` : place(each), explanation(each)]);
}

// What holds for a whole domain takes one row, unless its rule is the one asked for.
function collapsed(findings) {
  const rows = new Map();
  for (const each of findings) {
    const isWide = data.domainWide.includes(each.rule);
    const key = isWide ? `${each.domain} ${each.message} ${each.accepted}` : each;
    rows.set(key, isWide ? { ...each, times: (rows.get(key)?.times ?? 0) + 1 } : each);
  }
  return [...rows.values()];
}

function drawFindings() {
  const { findings } = data;
  const tests = {
    "": () => true,
    error: (each) => each.severity === "error",
    "open error": (each) => statusOf(each) === "error",
    accepted: (each) => each.accepted,
    warning: (each) => each.severity === "warning",
  };
  choices("finding-status", Object.keys(tests).slice(1));
  choices("finding-domain", findings.map((each) => each.domain).sort());
  choices("finding-rule", findings.map((each) => each.rule).sort());
  view(["finding-status", "finding-domain", "finding-rule"], (status, domain, rule) => {
    const shown = findings.filter((each) => tests[status]?.(each) && ["", each.domain].includes(domain) && ["", each.rule].includes(rule));
    byId("finding-count").textContent = `${count(shown.length)} of ${count(findings.length)} findings`;
    byId("finding-list").replaceChildren(findingTable(rule ? shown : collapsed(shown)));
  });
}
