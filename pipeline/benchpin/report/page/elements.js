"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const textOf = (number) => data.texts[number].map((line) => data.lines[line]).join("\n");
const distinct = (values) => [...new Set(values)];
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const count = (number) => number.toLocaleString("en");
const plural = (number, noun) => (number === 1 ? noun : `${noun}s`);
const counted = (number, noun) => `${count(number)} ${plural(number, noun)}`;

function bytes(size) {
  if (size >= 1e6) return `${(size / 1e6).toFixed(2)} MB`;
  return size >= 1e3 ? `${(size / 1e3).toFixed(1)} kB` : `${size} B`;
}

// Returns a function that works out each argument's result only once.
function remembered(compute) {
  const results = new Map();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key);
  };
}

// Children that are strings become text nodes, so upstream text is never read as HTML.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const quiet = (...content) => make("p", { className: "quiet" }, ...content);
const toned = (tone, ...content) => make("span", { className: tone }, ...content);
const marked = (word) => toned(word, word);
const code = (text) => make("code", {}, text);
const block = (...content) => make("pre", {}, ...content);
const lines = (items) => items.map((item) => make("div", {}, item));

function webLink(url, text = url) {
  return /^https?:\/\//.test(url) ? make("a", { href: url, rel: "noreferrer" }, text) : text;
}

// Its content is made when it is first opened.
function fold(title, content, open = false) {
  const details = make("details", { open }, make("summary", {}, title));
  details.fill = () => details.children.length > 1 || details.append(make("div", {}, content()));
  if (open) details.fill();
  details.addEventListener("toggle", details.fill);
  return details;
}

const tile = (figure, label) => make("div", {}, make("b", {}, figure), label);
const countTile = (number, noun) => tile(count(number), plural(number, noun));
const tiles = (...content) => make("div", { className: "tiles" }, ...content);
