// Patches the DOM in place, which preserves focus, selection, input and open sections.

export function morphChildren(current, updated) {
  const childrenById = new Map([...current.children].filter((child) => child.id).map((child) => [child.id, child]));
  const retainedIds = new Set([...updated.children].map((child) => child.id));
  for (const [id, child] of childrenById) if (!retainedIds.has(id)) child.remove();

  let next = current.firstChild;
  for (const node of [...updated.childNodes]) {
    const match = node.id ? childrenById.get(node.id) : !next?.id && next;
    if (!match || match.nodeName !== node.nodeName) {
      current.insertBefore(node, next);
      if (node.nodeName === "TR" && childrenById.size) node.setAttribute("data-inserted", "");
      continue;
    }
    if (match === next) next = next.nextSibling;
    else current.insertBefore(match, next);
    updateNode(match, node);
  }
  while (next) {
    const removed = next;
    next = next.nextSibling;
    removed.remove();
  }
}

// These attributes are client state, which the server's HTML must not overwrite.
const clientAttributes = new Set(["open", "data-inserted", "aria-busy"]);

function updateNode(current, updated) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== updated.nodeValue) current.nodeValue = updated.nodeValue;
    return;
  }
  if (current.matches("[data-filled], form[data-edited]")) return;
  for (const { name } of [...current.attributes]) {
    if (!clientAttributes.has(name) && !updated.hasAttribute(name)) current.removeAttribute(name);
  }
  for (const { name, value } of updated.attributes) {
    if (!clientAttributes.has(name) && current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  if (current.nodeName === "TEMPLATE") current.content.replaceChildren(updated.content);
  else morphChildren(current, updated);
}
