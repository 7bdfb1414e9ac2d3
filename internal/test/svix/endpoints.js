import assert from "node:assert/strict";
import { Webhook } from "svix";
import { assertFields, assertRejects, getIds, secret, startReceiver, svix, waitUntil } from "./support.js";

/** Checks the operations that the three kinds of endpoint share. The owner is the application or source, if there is one. */
async function checkEndpointOperations(api, owner, extraFields) {
  const { url } = await startReceiver();
  const fields = { url, uid: "main", description: "Main", throttleRate: 5, disabled: true, metadata: { a: "b" }, ...extraFields };
  const endpoint = await api.create(...owner, { ...fields, secret, headers: { "X-Team": "red" } });
  assertFields(endpoint, { ...fields, id: /^ep_/, createdAt: Date, updatedAt: Date });
  assert.deepEqual(await api.get(...owner, "main"), endpoint);
  assertFields(await api.list(...owner, { limit: 5, order: "ascending" }), { data: [endpoint], done: true });
  assertFields(await api.upsert(...owner, endpoint.id, { url: `${url}new`, uid: "main" }), {
    id: endpoint.id,
    url: `${url}new`,
    description: "",
    disabled: false,
    throttleRate: null,
    eventTypes: null,
  });

  assertFields(await api.getSecret(...owner, "main"), { key: secret });
  const key = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;
  await api.rotateSecret(...owner, "main", { key, gracePeriodSeconds: 60 });
  assertFields(await api.getSecret(...owner, "main"), { key });

  assertFields(await api.getHeaders(...owner, "main"), { headers: { "X-Team": "red" }, sensitive: [] });
  await api.setHeaders(...owner, "main", { headers: { "X-Zone": "eu", Authorization: "Bearer hidden" } });
  assertFields(await api.getHeaders(...owner, "main"), { headers: { "X-Zone": "eu" }, sensitive: ["Authorization"] });

  await api.delete(...owner, "main");
  await assertRejects(api.get(...owner, endpoint.id), 404);
  assert.deepEqual(getIds(await api.list(...owner)), []);
}

export async function checkApplicationEndpoints() {
  const app = await svix.application.create({ name: "Endpoints" });
  await svix.eventType.create({ name: "user.created", description: "" });
  await checkEndpointOperations(svix.endpoint, [app.id], { eventTypes: ["user.created"], channels: ["eu"] });

  const receiver = await startReceiver();
  const { id } = await svix.endpoint.create(app.id, { url: receiver.url, secret, channels: ["eu"], headers: { "X-Old": "1", "X-Kept": "2" } });
  assertFields(await svix.endpoint.patch(app.id, id, { description: "Patched", channels: null }), { url: receiver.url, description: "Patched", channels: null });
  await svix.endpoint.patchHeaders(app.id, id, { headers: { "X-New": "3" }, deleteHeaders: ["X-Old"] });
  const { key } = assertFields(await svix.endpoint.rotateSecret(app.id, id), { key: /^whsec_/ });
  assert.notEqual(key, secret);

  await svix.eventType.create({ name: "user.left", description: "", schemas: { 1: { type: "object", examples: [{ n: 0 }, { n: 1 }] } } });
  const example = assertFields(await svix.endpoint.sendExample(app.id, id, { eventType: "user.left", exampleIndex: 1 }), { payload: { n: 1 } });
  const { body, headers } = await receiver.waitForRequest(example.id);
  assertFields(headers, { "x-old": null, "x-kept": "2", "x-new": "3" });
  for (const validSecret of [key, secret]) new Webhook(validSecret).verify(body, headers);
}

export async function checkOperationalEndpoints() {
  const { endpoint } = svix.operationalWebhook;
  await checkEndpointOperations(endpoint, [], { eventTypes: ["endpoint.disabled"] });

  const receiver = await startReceiver();
  await endpoint.create({ url: receiver.url, secret, eventTypes: ["endpoint.created"] });
  const app = await svix.application.create({ name: "Watched", uid: "watched" });
  const created = await svix.endpoint.create(app.id, { url: receiver.url, uid: "new" });
  const [{ body, headers }] = await waitUntil(() => receiver.requests, ({ length }) => length > 0);
  new Webhook(secret).verify(body, headers);
  assert.deepEqual(JSON.parse(body), {
    type: "endpoint.created",
    data: { appId: app.id, appUid: "watched", endpointId: created.id, endpointUid: "new" },
  });
}

export async function checkSourceEndpoints() {
  const source = await svix.ingest.source.create({ name: "Plain", type: "generic-webhook" });
  await checkEndpointOperations(svix.ingest.endpoint, [source.id], {});
}
