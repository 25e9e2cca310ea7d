"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const count = (number) => number.toLocaleString("en");
const distinct = (values) => [...new Set(values)];
const textOf = (number) => data.texts[number].map((line) => data.lines[line]).join("\n");
const ROWS_AT_ONCE = 200;

// Children that are strings become text nodes, so upstream text is never read as HTML.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const quiet = (...content) => make("p", { className: "quiet" }, ...content);
const marked = (word) => make("span", { className: word }, word);
const code = (text) => make("code", {}, text);
const block = (...content) => make("pre", { tabIndex: 0 }, ...content);
const lines = (items) => items.map((item) => make("div", {}, item));
const webLink = (url) => (/^https?:\/\//.test(url) ? make("a", { href: url, rel: "noreferrer" }, url) : url);

function bytes(size) {
  if (size >= 1e6) return `${(size / 1e6).toFixed(2)} MB`;
  return size >= 1e3 ? `${(size / 1e3).toFixed(1)} kB` : `${size} B`;
}

// Only the first rows are drawn until more are asked for, which keeps a large release quick.
function inPages(holder, items, draw, drawn = ROWS_AT_ONCE) {
  const more = make("button", { type: "button" });
  let next = 0;
  function extend(by) {
    holder.append(...items.slice(next, (next += by)).map(draw));
    more.textContent = `Show more (${count(Math.max(items.length - next, 0))} left)`;
    more.hidden = next >= items.length;
  }
  more.addEventListener("click", () => extend(ROWS_AT_ONCE));
  extend(drawn);
  return more;
}

// On a narrow screen each row becomes a card, and each cell shows its column's name.
function table(header, items, cells = (item) => item) {
  function row(item) {
    return make("tr", {}, cells(item).map((content, at) => {
      const cell = make("td", {}, make("div", {}, content));
      cell.dataset.label = header[at];
      return cell;
    }));
  }
  const body = make("tbody");
  const head = make("thead", {}, make("tr", {}, header.map((name) => make("th", {}, name))));
  const more = inPages(body, items, row);
  return make("div", { className: "scroll", tabIndex: 0 }, make("table", {}, head, body), more);
}

// Its content is made when it is first opened.
function fold(title, content, open = false) {
  const details = make("details", { open }, make("summary", {}, title));
  if (open) details.append(make("div", {}, content()));
  else details.addEventListener("toggle", () => details.append(make("div", {}, content())), { once: true });
  return details;
}

function tiles(figures) {
  const drawn = Object.entries(figures).map(([label, value]) => make("div", {}, make("b", {}, value), label));
  return make("div", { className: "tiles" }, drawn);
}

// A search is words and "quoted phrases", each of which must occur.
function termsOf(query) {
  return [...query.toLowerCase().matchAll(/["“”]([^"“”]+)["“”]?|[^\s"“”]+/g)].map((found) => found[1] ?? found[0]);
}
