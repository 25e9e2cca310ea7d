// Where the reader is on the page, and where they were at each step of the history.
const placesLeft = new Map();
let presentStep;

// The bar of sections stays at the top, and covers what lies behind it.
const topOfView = () => byId("sections").offsetHeight;
const leaveRoomForTheBar = () => (document.documentElement.style.scrollPaddingTop = `${topOfView()}px`);

function bringIntoView(place) {
  const { top } = place.getBoundingClientRect();
  if (top < topOfView() || top > innerHeight / 2) place.scrollIntoView();
}

// The controls above a place stay in view where there is room for both.
function arriveAt(place) {
  place.closest(".place").scrollIntoView();
  bringIntoView(place);
  moveFocusTo(place, { preventScroll: true });
}

// Builds a list only once for the same values, so that Back finds its rows and folds as they were left.
function kept(build) {
  const built = remembered((key) => build(...JSON.parse(key)));
  return (...values) => built(JSON.stringify(values));
}

// What lies above may grow before the reader returns, so the place is held by an element and not by a distance.
function notePlace() {
  const landmark = document.elementFromPoint(innerWidth / 2, topOfView() + 1) ?? document.body;
  placesLeft.set(presentStep, {
    landmark,
    top: landmark.getBoundingClientRect().top,
    listScroll: byId("scenario-list").scrollTop,
    focus: document.activeElement,
  });
}

function returnTo({ landmark, top, listScroll, focus }) {
  byId("scenario-list").scrollTop = listScroll;
  scrollBy(0, landmark.getBoundingClientRect().top - top);
  focus.focus({ preventScroll: true });
}

// A reload keeps the history's steps and forgets their places, so a counter would give two steps one id.
const newStep = () => (presentStep = Math.random());

// A reload, or Back from another page, draws all anew. The address does not say which rows and folds were shown.
const stretchable = () => [...document.querySelectorAll(".paged, details")];

function storePlace() {
  const shown = stretchable().map((each) => (each.pages ? [each.pages.start, each.pages.end] : each.open));
  const place = { shown, top: scrollY, height: document.body.scrollHeight, listScroll: byId("scenario-list").scrollTop };
  sessionStorage.setItem(location.pathname, JSON.stringify({ address: location.hash, ...place }));
}

function returnToStoredPlace() {
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") return;
  const stored = JSON.parse(sessionStorage.getItem(location.pathname));
  if (stored?.address !== location.hash) return;
  let elements = stretchable();
  for (const [at, was] of stored.shown.entries()) {
    const each = elements[at];
    if (each?.pages && Array.isArray(was) && was[1] - was[0] > each.pages.end - each.pages.start) {
      each.pages.show(...was);
    } else if (each?.fill && was === true) {
      each.open = true;
      each.fill();
    } else continue;
    elements = stretchable();
  }
  // A page of another height was built anew, or is in another window, and opens where its address says.
  const place = namedPlace();
  if (document.body.scrollHeight !== stored.height) return place && arriveAt(place);
  history.scrollRestoration = "manual";
  byId("scenario-list").scrollTop = stored.listScroll;
  scrollTo(0, stored.top);
}
