// Submits forms and actions, and shows their results.
import { closeDialog, openDialog } from "./dialog.js";
import { createElement, cloneTemplate, addDelegatedListener, parseHTML, showToast } from "./dom.js";
import { refreshPage, navigate } from "./navigation.js";
import { activateFragments } from "./fragments.js";
import { sendRequest } from "./request.js";
import { readFormValues } from "./values.js";

async function runWhileBusy(button, action) {
  if (button.hasAttribute("aria-busy")) return;
  button.setAttribute("aria-busy", "true");
  await action();
  button.removeAttribute("aria-busy");
}

// HTML goes into the slot that the button names, or else into the dialog.
async function submitAction(button, url, values, form) {
  for (const old of form?.querySelectorAll(".error") ?? []) old.remove();
  for (const control of form?.querySelectorAll("[aria-invalid]") ?? []) control.removeAttribute("aria-invalid");
  const result = await sendRequest(url, values);
  if (!result.ok) return result.isSignedOut || showErrors(result, form);

  const slot = document.getElementById(button.dataset.into);
  if (slot) {
    slot.replaceChildren(parseHTML(result.html));
    slot.setAttribute("data-filled", "");
    slot.querySelector("[autofocus]")?.focus();
    activateFragments(slot);
    return slot.closest("dialog") && refreshPage();
  }
  if (result.html) activateFragments(openDialog(parseHTML(result.html)));
  else if (button.closest("dialog[open]")) closeDialog();
  form?.removeAttribute("data-edited");
  for (const filled of document.querySelectorAll("[data-filled]")) filled.removeAttribute("data-filled");
  await (result.go ? navigate(result.go) : refreshPage());
  form?.reset();
  if (result.notice) showToast(result.notice);
}

function showErrors({ error, problems = [] }, form) {
  if (!form) return showToast(error, "failure");
  form.setAttribute("data-edited", "");
  const unmatched = problems.filter((fieldError) => !showFieldError(form, fieldError));
  if (unmatched.length || !problems.length) {
    const errorElement = createElement("p", "error", error);
    errorElement.setAttribute("role", "alert");
    (form.querySelector(".body") ?? form).append(errorElement);
  }
  form.querySelector("[aria-invalid]")?.focus();
}

function showFieldError(form, { field, reason }) {
  const findControl = (name) => [...form.elements].findLast((control) => control.name === name);
  const control = findControl(field) ?? findControl(field.split(".")[0]);
  const container = control?.closest("[data-subject]") ?? control?.closest(".field");
  if (!container) return false;
  const subject = container.dataset.subject ?? container.querySelector("span").firstChild.textContent.trim();
  // A reason that starts with "the" is a full sentence. Any other follows the label of its field.
  const message = /^the /.test(reason) ? `T${reason.slice(1)}` : `${subject} ${reason}`;
  const errorElement = createElement("span", "error", message.replace(/\.?$/, "."));
  errorElement.setAttribute("role", "alert");
  container.append(errorElement);
  container.closest("details")?.setAttribute("open", "");
  control.setAttribute("aria-invalid", "true");
  return true;
}

addDelegatedListener("submit", "form", async (form, event) => {
  event.preventDefault();
  const button = event.submitter ?? form;
  const url = button.getAttribute("formaction") ?? form.getAttribute("action");
  const values = await readFormValues(form);
  if (form.hasAttribute("method")) runWhileBusy(button, () => submitAction(button, url, values, form));
  else navigate(values.size ? `${url}?${values}` : url);
});
addDelegatedListener("change", "form.filters", (form) => form.requestSubmit());
addDelegatedListener("input", "form[method]", (form) => form.setAttribute("data-edited", ""));

addDelegatedListener("click", "[data-post]", (button) => runWhileBusy(button, () => submitAction(button, button.dataset.post, new URLSearchParams())));
addDelegatedListener("click", "[data-show]", (button) => openDialog(cloneTemplate(button.dataset.show)));

function addFetchListener(attribute, handleResult) {
  addDelegatedListener("click", `[${attribute}]`, (button) =>
    runWhileBusy(button, async () => {
      const result = await sendRequest(button.getAttribute(attribute));
      if (result.ok) handleResult(result);
      else if (!result.isSignedOut) showToast(result.error, "failure");
    }),
  );
}

addFetchListener("data-dialog", ({ html }) => activateFragments(openDialog(parseHTML(html))));
addFetchListener("data-download", ({ file, name }) => {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
});
