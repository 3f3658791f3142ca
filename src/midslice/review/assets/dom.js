// Small helpers for building the page.

const $ = (id) => document.getElementById(id);
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

// Strings are appended as text, so nothing that a user named can become markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(action, value, attributes, ...children) {
  return html("button", { type: "button", "data-action": action, "data-value": value, ...attributes }, ...children);
}

function say(text) {
  $("message").textContent = text;
}

// The answer is acted on as the form is sent, within the click that allows a download.
function showDialog(id, onAnswer) {
  $(id).querySelector("form").onsubmit = (event) => {
    event.preventDefault();
    // Closed at once, and with the focus let go, so that the very next key reaches the viewer.
    $(id).close();
    document.activeElement.blur();
    if (event.submitter.value !== "cancel") onAnswer(event.submitter.value);
    draw();
  };
  $(id).showModal();
}

// `choices` maps each button's text to what it does. The first is the default.
function ask(title, content, choices) {
  const buttons = Object.keys(choices).map((text, index) => html("button", { value: text, class: index ? "" : "primary" }, text));
  $("question-title").textContent = title;
  $("question-text").replaceChildren(...content.map((part) => (typeof part === "string" ? html("p", {}, part) : part)));
  $("question-choices").replaceChildren(...buttons);
  showDialog("question", (text) => choices[text]?.());
}

function firstFew(lines, most = 6) {
  const rest = lines.length > most ? [`And ${(lines.length - most).toLocaleString("en")} more.`] : [];
  return html("ul", {}, ...[...lines.slice(0, most), ...rest].map((line) => html("li", {}, line)));
}
