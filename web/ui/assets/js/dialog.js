// The modal dialog. It is outside #app, so a page refresh does not affect it.
import { addDelegatedListener } from "./dom.js";

const dialog = document.getElementById("dialog");

export function openDialog(content) {
  dialog.replaceChildren(content);
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("[autofocus]")?.focus();
  return dialog;
}

export function closeDialog() {
  dialog.close();
}

// The content may be a secret, so it is removed. The event is asynchronous: another dialog may already be open.
dialog.addEventListener("close", () => dialog.open || dialog.replaceChildren());
addDelegatedListener("click", "[data-close]", closeDialog);
