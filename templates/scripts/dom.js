const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];

// Strings only ever become text nodes, so log text cannot become markup.
function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

const chip = (word, text = word) => el("span", { class: `chip ${word}` }, text);
const button = (label, click, attributes = {}) => el("button", { type: "button", click, ...attributes }, label);
const iconButton = (sign, name, click) => button(sign, click, { "aria-label": name, title: name });
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? el("code", {}, part) : part));
const facts = (...parts) =>
  el(
    "p",
    { class: "facts" },
    parts.filter(Boolean).map((part) => el("span", {}, part)),
  );
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

function copyButton(label, text) {
  const node = button(
    label,
    async () => {
      node.textContent = await navigator.clipboard.writeText(text).then(
        () => "Copied",
        () => "Could not copy",
      );
      setTimeout(() => (node.textContent = label), 1500);
    },
    { class: "quiet", title: text, "aria-live": "polite" },
  );
  return node;
}

const command = (text) => el("div", { class: "command" }, el("code", {}, text), copyButton("Copy", text));
