// Shows a tooltip for the column under the pointer.
import { createElement } from "./dom.js";
import { formatTime } from "./times.js";

const tooltip = document.getElementById("tooltip");

document.addEventListener("pointerover", (event) => {
  const column = event.target.closest("[data-tooltip]");
  tooltip.hidden = !column;
  if (!column) return;
  tooltip.replaceChildren(createElement("b", "", column.dataset.tooltip), createElement("span", "", formatTime("datetime", new Date(column.dataset.start))));
  const box = column.getBoundingClientRect();
  const left = box.left + box.width / 2 - tooltip.offsetWidth / 2;
  tooltip.style.left = `${Math.max(8, Math.min(left, innerWidth - tooltip.offsetWidth - 8))}px`;
  tooltip.style.top = `${Math.max(8, box.top - tooltip.offsetHeight - 6)}px`;
});
addEventListener("scroll", () => (tooltip.hidden = true), { passive: true });
