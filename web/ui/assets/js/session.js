// Holds the token, which comes in a link's fragment and leaves only in an Authorization header.
// A tab keeps the token that it was opened with, whatever other tabs sign in with.
export const { kind, home } = document.documentElement.dataset;

const isConsole = kind === "console";
const handoverTimeoutMs = 5000;
const generateId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// The key has the path, so that several applications and tenants can be open side by side.
const key = `surehook:${home}`;
// The frames of a tab share sessionStorage. history.state is per frame, and survives a reload.
const frameId = window === top ? "" : (history.state?.frameId ?? generateId());
const tabKey = key + frameId;

let token = null;
let isAccepted = false;
let handover = null;

// A browser may deny storage to an embedded page. The token then lasts until the frame is reloaded.
export function useStorage(operation, isPersistent = isConsole) {
  try {
    return operation(isPersistent ? localStorage : sessionStorage);
  } catch {
    return null;
  }
}

// The console's accepted tokens, latest last. They stay in localStorage until sign-out.
const readSignIns = () => useStorage((storage) => storage.getItem(key))?.split(" ") ?? [];
const listOtherSignIns = () => readSignIns().filter((other) => other !== token);
const writeSignIns = (tokens) => useStorage((storage) => (tokens.length ? storage.setItem(key, tokens.join(" ")) : storage.removeItem(key)));

// Null means that the tab is new. An empty string means that it has no valid token, and must not get another tab's.
const readTabToken = () => useStorage((storage) => storage.getItem(tabKey), false);
const writeTabToken = (value) => useStorage((storage) => storage.setItem(tabKey, value), false);

function restoreToken() {
  const tabToken = readTabToken();
  return isConsole && tabToken && !readSignIns().includes(tabToken) ? "" : tabToken;
}

export const getToken = () => token;

// Records that the server accepted value. An invalid console link is never recorded, so it signs nobody out.
export function recordAcceptedToken(value) {
  if (isAccepted || value !== token || !isConsole) return;
  isAccepted = true;
  writeSignIns([...listOtherSignIns(), token]);
  writeTabToken(token);
}

export function clearToken(isSignOut) {
  if (isConsole) writeSignIns(isSignOut ? [] : listOtherSignIns());
  else useStorage((storage) => storage.removeItem(tabKey));
  token = null;
}

// Signing out of the console in one tab signs out the others.
addEventListener("storage", (event) => {
  if (isConsole && token && isAccepted && event.key === key && !readSignIns().includes(token)) {
    document.dispatchEvent(new CustomEvent("signed-out", { detail: "signed-out" }));
  }
});

// Returns the fragment for a link that opens in a new tab. It names a channel on which this tab alone sends its token.
export function createHandoverFragment() {
  if (!token || (isConsole && readSignIns().at(-1) === token)) return "";
  if (!handover) {
    const id = generateId();
    const channel = new BroadcastChannel(id);
    channel.onmessage = ({ data }) => data === "request" && channel.postMessage({ token });
    handover = { id, channel };
  }
  return `#&opener=${handover.id}`;
}

async function requestOpenerToken(channelId) {
  const channel = new BroadcastChannel(channelId);
  const openerToken = await new Promise((resolve) => {
    channel.onmessage = ({ data }) => data !== "request" && resolve(data.token);
    channel.postMessage("request");
    setTimeout(resolve, handoverTimeoutMs, null);
  });
  channel.close();
  return openerToken;
}

async function resolveToken(openerChannelId) {
  const ownToken = token ?? restoreToken();
  if (ownToken !== null) return ownToken;
  if (openerChannelId) return requestOpenerToken(openerChannelId);
  return isConsole ? readSignIns().at(-1) : null;
}

// Returns the options that follow the token in the fragment.
export async function signIn() {
  const [linkToken, ...pairs] = location.hash.slice(1).split("&");
  const options = new URLSearchParams(pairs.join("&"));
  history.replaceState({ frameId }, "", location.pathname + location.search);
  handover?.channel.close();
  handover = null;
  const hasLinkToken = /^[\w.-]{20,}$/.test(linkToken);
  isAccepted = !hasLinkToken;
  token = hasLinkToken ? linkToken : (await resolveToken(options.get("opener"))) || null;
  if (isConsole) writeTabToken(hasLinkToken ? (readTabToken() ?? "") : (token ?? ""));
  else if (token) writeTabToken(token);
  return options;
}
