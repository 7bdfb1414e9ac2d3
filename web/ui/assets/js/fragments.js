// Fragments that load themselves: data-poll until its result is final, and data-preview whenever its form changes.
import { createElement, addDelegatedListener, parseHTML } from "./dom.js";
import { sendRequest } from "./request.js";
import { readFormValues } from "./values.js";

export function activateFragments(container) {
  for (const fragment of container.querySelectorAll("[data-poll]")) pollFragment(fragment, 150);
  for (const form of container.querySelectorAll("form:has([data-preview])")) loadPreview(form);
}

function pollFragment(fragment, delayMs) {
  setTimeout(async () => {
    if (!fragment.isConnected) return;
    const { html, status, error, isSignedOut } = await sendRequest(fragment.dataset.poll);
    if (isSignedOut) return;
    // A 4xx other than 429 is permanent, so polling stops.
    if (status >= 400 && status < 500 && status !== 429) return fragment.replaceWith(createElement("p", "error", error));
    const latest = html ? parseHTML(html).firstElementChild : fragment;
    // An unchanged fragment is not replaced, so that a screen reader does not announce it again.
    if (!latest.isEqualNode(fragment)) {
      fragment.replaceWith(latest);
      fragment = latest;
    }
    if (fragment.dataset.poll) pollFragment(fragment, Math.min(delayMs * 1.5, 2000));
  }, delayMs);
}

// The submit button is disabled until the preview has loaded.
async function loadPreview(form) {
  const slot = form.querySelector("[data-preview]");
  const submit = form.querySelector(".primary");
  const requestId = Symbol();
  slot.latestRequestId = requestId;
  submit.disabled = true;
  slot.setAttribute("aria-busy", "true");
  const result = await sendRequest(`${slot.dataset.preview}?${await readFormValues(form)}`);
  if (slot.latestRequestId !== requestId) return;
  slot.replaceChildren(result.html ? parseHTML(result.html) : createElement("p", "error", result.error));
  slot.removeAttribute("aria-busy");
  submit.disabled = !result.html;
}

addDelegatedListener("change", "form:has([data-preview])", loadPreview);
