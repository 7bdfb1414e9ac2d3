// Client-side routing, and polling of live pages.
import { closeDialog } from "./dialog.js";
import { cloneTemplate, addDelegatedListener, parseHTML } from "./dom.js";
import { morphChildren } from "./morph.js";
import { sendRequest } from "./request.js";
import { createHandoverFragment, getToken, clearToken, home, signIn } from "./session.js";
import { setTheme } from "./theme.js";

const root = document.documentElement;
const app = document.getElementById("app");
const siteTitle = document.title;
const minRefreshDelayMs = 500;
const maxRefreshDelayMs = 3000;

let latestRequestId = 0;
let shownPath = null;
let refreshTimer = 0;

const getCurrentURL = () => location.pathname + location.search;

export async function startApp() {
  const options = await signIn();
  if (options.has("theme")) setTheme(options.get("theme"));
  if (!getToken()) return showState("no-link");
  shownPath = null;
  await loadPage();
}

export async function navigate(href) {
  if (new URL(href, location).href !== location.href) history.pushState(history.state, "", href);
  await loadPage();
}

async function loadPage() {
  const requestId = ++latestRequestId;
  clearTimeout(refreshTimer);
  closeDialog();
  root.setAttribute("data-loading", "");
  const result = await sendRequest(getCurrentURL());
  if (requestId !== latestRequestId) return;
  root.removeAttribute("data-loading");
  if (result.go) {
    history.replaceState(history.state, "", result.go);
    return loadPage();
  }
  if (result.html === undefined) return showState("unreachable");
  if (result.outdated && shownPath) return location.reload();
  renderPage(parseHTML(result.html));
  scheduleRefresh(maxRefreshDelayMs);
}

function renderPage(page) {
  if (shownPath === location.pathname) {
    morphChildren(app, page);
    for (const form of app.querySelectorAll("form:not([method])")) form.reset();
  } else {
    app.replaceChildren(page);
    // The first page takes no focus, because in an iframe that would take it from the host page.
    if (shownPath) app.querySelector("main").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shownPath = location.pathname;
  document.title = [app.querySelector("h1")?.textContent.trim(), siteTitle].filter(Boolean).join(" · ");
}

// Reloads the content. A live page is then polled after delayMs, with exponential backoff.
export async function refreshPage(delayMs = minRefreshDelayMs) {
  const requestId = ++latestRequestId;
  clearTimeout(refreshTimer);
  const result = await sendRequest(getCurrentURL());
  if (requestId !== latestRequestId) return;
  root.removeAttribute("data-loading");
  root.toggleAttribute("data-stale", !result.ok);
  if (result.ok && result.html && !result.outdated) morphChildren(app, parseHTML(result.html));
  scheduleRefresh(delayMs);
}

function scheduleRefresh(delayMs) {
  if (!app.querySelector("[data-live]")) return root.removeAttribute("data-stale");
  refreshTimer = setTimeout(() => (document.hidden ? scheduleRefresh(maxRefreshDelayMs) : refreshPage(Math.min(delayMs * 1.5, maxRefreshDelayMs))), delayMs);
}

function showState(id) {
  latestRequestId++;
  clearTimeout(refreshTimer);
  closeDialog();
  root.removeAttribute("data-loading");
  shownPath = null;
  renderPage(cloneTemplate(id));
  shownPath = null;
}

function signOut(state) {
  clearToken(state === "signed-out");
  showState(state);
}

const isInternalLink = (link) => link.origin === location.origin && `${link.pathname}/`.startsWith(`${home}/`);

// The browser reads href after the event, so the tab that it opens gets the fragment.
function prepareNewTab(link) {
  if (isInternalLink(link)) link.hash = createHandoverFragment();
}

for (const type of ["auxclick", "contextmenu", "dragstart"]) addDelegatedListener(type, "a[href]", prepareNewTab);
addDelegatedListener("click", "a[href]", (link, event) => {
  if (!isInternalLink(link)) return;
  if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return prepareNewTab(link);
  event.preventDefault();
  navigate(link.pathname + link.search);
  link.closest(".pager")?.closest(".card").scrollIntoView({ block: "start" });
});
addDelegatedListener("click", "[data-retry]", loadPage);
addDelegatedListener("click", "[data-sign-out]", () => signOut("signed-out"));
addDelegatedListener("click", "[data-skip]", () => app.querySelector("main")?.focus());
document.addEventListener("signed-out", ({ detail }) => signOut(detail));
// A new link to the same portal differs only in its fragment, so the browser does not reload the document.
addEventListener("popstate", () => (location.hash || !getToken() ? startApp() : loadPage()));
