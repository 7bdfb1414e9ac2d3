// Sends authenticated requests. A result has HTML, a file, or the fields of ui.actionResult.
import { getToken, recordAcceptedToken } from "./session.js";

export async function sendRequest(url, body) {
  const token = getToken();
  try {
    const response = await fetch(url, {
      method: body ? "POST" : "GET",
      body,
      headers: { Authorization: `Bearer ${token}` },
      redirect: "error",
    });
    const { ok, status, headers } = response;
    const version = headers.get("Surehook-Assets");
    // A response without this header comes from a proxy, so its body is not shown.
    if (!version) return { error: `The server is not answering (${status}). Try again in a moment.` };
    if (status === 401) {
      document.dispatchEvent(new CustomEvent("signed-out", { detail: "link-ended" }));
      return { isSignedOut: true };
    }
    if (ok) recordAcceptedToken(token);
    const result = { ok, status, outdated: version !== document.documentElement.dataset.version };
    const type = headers.get("Content-Type");
    if (type.startsWith("application/json")) return { ...result, ...(await response.json()) };
    if (type.startsWith("text/html")) return { ...result, html: await response.text() };
    return { ...result, file: await response.blob(), name: headers.get("Content-Disposition").split("=")[1] };
  } catch {
    return { error: "The server could not be reached. Check your connection and try again." };
  }
}
