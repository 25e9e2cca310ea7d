drawLeftOut();
if (data.diff) {
  drawVerdict(data.diff);
  drawChanges(data.diff);
}
drawGlance();
drawSizes();
drawFindings();
drawPatches();
drawScenarios();
drawFiles();

for (const section of document.querySelectorAll("section:not([hidden])")) {
  byId("sections").append(link({ section: section.id }, section.querySelector("h2").textContent));
}
leaveRoomForTheBar();
window.addEventListener("resize", leaveRoomForTheBar);
controls().forEach(bindToAddress);
window.addEventListener("popstate", openAddress);
openAddress();
returnToStoredPlace();
window.addEventListener("pagehide", storePlace);
