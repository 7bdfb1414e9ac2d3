import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiException, Svix } from "svix";

export const { SERVER_URL: serverUrl, API_KEY: apiKey } = process.env;
// Without a URL the client would call Svix's public server.
assert.ok(serverUrl && apiKey, "run this with go test, which starts a server");

export const createClient = (token) => new Svix(token, { serverUrl, retryScheduleInMs: [] });
export const svix = createClient(apiKey);

export const secret = "whsec_YSBzZWNyZXQgb2YgdHdlbnR5LWZvdXIh";
export const anHourAgo = new Date(Date.now() - 3_600_000);

/** Checks the given fields of a response. A RegExp matches a string, and Date stands for a recent time. */
export function assertFields(actual, expected) {
  for (const [name, value] of Object.entries(expected)) {
    if (value === Date) {
      assert.ok(actual[name] instanceof Date && Math.abs(actual[name] - Date.now()) < 600_000, `${name} is ${actual[name]}`);
    } else if (value instanceof RegExp) {
      assert.match(actual[name], value);
    } else {
      assert.deepEqual({ [name]: actual[name] ?? null }, { [name]: value });
    }
  }
  return actual;
}

export const getIds = (page, field = "id") => page.data.map((item) => item[field]);

/** Returns the body of the error that a call must fail with. */
export async function assertRejects(call, status) {
  const error = await call.then(
    () => assert.fail(`succeeded instead of ${status}`),
    (error) => error,
  );
  assert.ok(error instanceof ApiException, error);
  assert.equal(error.code, status, error.message);
  return error.body;
}

/** Polls read until predicate accepts its value, and returns that value. */
export async function waitUntil(read, predicate) {
  for (const deadline = Date.now() + 40_000; ; await sleep(20)) {
    const value = await read();
    if (predicate(value)) return value;
    assert.ok(Date.now() < deadline, `timed out waiting for ${predicate} with ${JSON.stringify(value)}`);
  }
}

export const waitForTask = (task) =>
  waitUntil(
    () => svix.backgroundTask.get(task.id),
    ({ status }) => status === "finished",
  );

/** Starts a loopback endpoint that records its requests and responds with receiver.status. */
export async function startReceiver() {
  const receiver = { status: 200, requests: [] };
  const server = createServer(async (request, response) => {
    const { status } = receiver;
    receiver.requests.push({ path: request.url, headers: request.headers, body: (await buffer(request)).toString() });
    response.writeHead(status).end("response body");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  receiver.url = `http://127.0.0.1:${server.address().port}/`;
  receiver.findRequests = (id) => receiver.requests.filter(({ headers }) => headers["webhook-id"] === id);
  receiver.waitForRequest = async (id, nth = 1) => (await waitUntil(() => receiver.findRequests(id), ({ length }) => length >= nth))[nth - 1];
  return receiver;
}
