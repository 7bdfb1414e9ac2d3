// Reads each resource with the client and writes it back, which must keep the fields that the client's models lack.
import assert from "node:assert/strict";
import { apiKey, assertFields, secret, serverUrl, startReceiver, svix } from "./support.js";

/** Calls the API without the client, and returns the response body without updatedAt. */
async function callApi(method, path, body) {
  const response = await fetch(serverUrl + path, { method, headers: { authorization: `Bearer ${apiKey}` }, body: JSON.stringify(body) });
  const text = await response.text();
  assert.ok(response.ok, `${method} ${path}: ${text}`);
  const { updatedAt, ...fields } = JSON.parse(text || "{}");
  return fields;
}

async function assertRoundTrip(path, writeBack) {
  const expected = await callApi("GET", path);
  await writeBack();
  assert.deepEqual(await callApi("GET", path), expected);
}

async function checkEndpointRoundTrip(api, owner, basePath, extraFields) {
  const { url } = await startReceiver();
  const { id } = await callApi("POST", `${basePath}/endpoint`, {
    url,
    ordering: "key",
    format: "cloudevents-binary",
    pausedUntil: new Date(Date.now() + 3_600_000),
    maxConcurrency: 2,
    contactEmails: ["ops@example.com"],
    headers: { Authorization: "Bearer hidden", "X-Team": "red" },
    ...extraFields,
  });
  const path = `${basePath}/endpoint/${id}`;
  await assertRoundTrip(path, async () => api.upsert(...owner, id, await api.get(...owner, id)));
  await assertRoundTrip(`${path}/headers`, async () => api.setHeaders(...owner, id, await api.getHeaders(...owner, id)));

  const nulls = { ordering: null, format: null, paused: null, maxConcurrency: null, contactEmails: null, filter: null, eventTypes: null, channels: null };
  assertFields(await callApi("PUT", path, { url, ...nulls }), { ...nulls, ordering: "none", format: "raw", paused: false, pausedUntil: null });
  await api.delete(...owner, id);
}

export async function checkEndpointRoundTrips() {
  const subscription = { filter: "payload.amount > 1", eventTypes: ["invoice.*"], channels: ["eu"] };
  const app = await svix.application.create({ name: "Round trip" });
  await checkEndpointRoundTrip(svix.endpoint, [app.id], `/api/v1/app/${app.id}`, subscription);
  await checkEndpointRoundTrip(svix.operationalWebhook.endpoint, [], "/api/v1/operational-webhook", { eventTypes: ["endpoint.failing"] });
  const source = await svix.ingest.source.create({ name: "Round trip", type: "generic-webhook" });
  await checkEndpointRoundTrip(svix.ingest.endpoint, [source.id], `/ingest/api/v1/source/${source.id}`, subscription);
}

export async function checkApplicationRoundTrip() {
  const { id } = await callApi("POST", "/api/v1/app", { name: "Contacts", throttleRate: 3, contactEmails: ["ops@example.com"] });
  await assertRoundTrip(`/api/v1/app/${id}`, async () => svix.application.upsert(id, await svix.application.get(id)));
  assertFields(await callApi("PUT", `/api/v1/app/${id}`, { name: "Contacts", contactEmails: null }), { contactEmails: null, throttleRate: null });
}

export async function checkEventTypeRoundTrip() {
  const { eventType } = svix;
  const name = "round.trip";
  await eventType.create({ name, description: "A", archived: true, deprecated: true, groupName: "G", featureFlags: ["beta"], schemas: { 1: { type: "object" } } });
  await assertRoundTrip(`/api/v1/event-type/${name}`, async () => eventType.upsert(name, await eventType.get(name)));
}

export async function checkSourceRoundTrip() {
  const { source } = svix.ingest;
  const config = { secret, toleranceSeconds: 60, typeHeader: "X-Type" };
  const { id } = await callApi("POST", "/ingest/api/v1/source", { name: "Options", type: "svix", config });
  const path = `/ingest/api/v1/source/${id}`;
  await assertRoundTrip(path, async () => source.upsert(id, { ...(await source.get(id)), config: { secret } }));
  const changed = await callApi("PUT", path, { name: "Options", type: "svix", config: { toleranceSeconds: null } });
  assertFields(changed, { config: { typeHeader: "X-Type" } });
}
