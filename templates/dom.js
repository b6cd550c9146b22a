const data = JSON.parse(document.getElementById("data").textContent);
const sessions = new Map(Object.entries(data.sessions));
const $ = (selector) => document.querySelector(selector);

// Strings only ever become text nodes, so log text cannot become markup.
function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const chip = (word) => el("span", { class: `chip ${word}` }, word);
const link = (kind, id, ...children) => el("a", { href: `#${kind}/${encodeURIComponent(id)}` }, ...children);
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? el("code", {}, part) : part));
