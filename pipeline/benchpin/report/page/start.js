drawLeftOut();
if (data.diff) drawChanges(data.diff);
drawGlance();
drawSizes();
drawFindings();
drawPatches();
drawScenarios();
drawFiles();

const sections = [...document.querySelectorAll("section:not([hidden])")];
byId("sections").append(...sections.map((each) => link({ section: each.id }, each.querySelector("h2").textContent)));
for (const control of controls()) {
  // Typing refines one view, so it adds one step to the history, and not one for each letter.
  control.addEventListener("input", () => {
    const isRefined = control.type === "search" && current().has(control.id);
    const reopened = control.closest("#scenarios") ? { scenario: "" } : {};
    go({ [control.id]: control.value, ...reopened }, isRefined);
  });
}
window.addEventListener("hashchange", () => draw(false));
draw(true);
