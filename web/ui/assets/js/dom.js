// DOM helpers: HTML parsing, event delegation and toasts.
import { localizeTimes } from "./times.js";

// The only Trusted Types policy. Its input has been escaped by the server's templates.
const serverHTML = window.trustedTypes?.createPolicy("server-html", { createHTML: (html) => html });

export function parseHTML(html) {
  const template = document.createElement("template");
  template.innerHTML = serverHTML?.createHTML(html) ?? html;
  return localizeTimes(document.importNode(template.content, true));
}

export function cloneTemplate(id) {
  return localizeTimes(document.importNode(document.getElementById(id).content, true));
}

export function createElement(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function addDelegatedListener(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

export function showToast(text, tone = "success") {
  const toast = createElement("div", `toast ${tone}`, text);
  document.getElementById("toasts").replaceChildren(toast);
  setTimeout(() => toast.remove(), tone === "success" ? 4000 : 9000);
}
