// Client-only controls.
import { addDelegatedListener, showToast } from "./dom.js";

addDelegatedListener("click", "[data-copy]", async (button) => {
  const source = button.closest(".copyable").querySelector("code");
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    // navigator.clipboard is unavailable over plain HTTP, and in an iframe without the clipboard-write permission.
    getSelection().selectAllChildren(source);
    if (!document.execCommand("copy")) return showToast("Selected. Copy it with your keyboard.");
  }
  button.setAttribute("data-copied", "");
  setTimeout(() => button.removeAttribute("data-copied"), 1500);
  showToast("Copied.");
});

addDelegatedListener("click", "tr:has(.row-link)", (row, event) => {
  if (!event.target.closest("a, button") && getSelection().isCollapsed) row.querySelector(".row-link").click();
});

// A menu closes on a choice, on a click elsewhere and on Escape.
function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  }
}
document.addEventListener("click", (event) => closeMenus(event.target.closest("summary")?.parentElement), true);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus();
  const search = document.querySelector("[type=search]");
  if (event.key === "/" && search && !event.target.closest("input, textarea, select, dialog")) {
    event.preventDefault();
    search.focus();
  }
});

addDelegatedListener("click", "[data-menu]", (button) => button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") !== "true"));

// Keeps the color picker and its text input in sync.
addDelegatedListener("input", ".color-field input", (changed) => {
  if (!/^#[0-9a-f]{6}$/i.test(changed.value)) return;
  for (const input of changed.parentElement.children) if (input !== changed) input.value = changed.value;
});

// A group's wildcard checkbox sets all of its members. Changing a member clears the wildcard.
addDelegatedListener("change", ".type-group", (group, { target }) => {
  const [groupInput, ...members] = group.querySelectorAll("input");
  if (!groupInput.value.endsWith("*")) return;
  if (target === groupInput) for (const member of members) member.checked = groupInput.checked;
  else groupInput.checked = false;
});
