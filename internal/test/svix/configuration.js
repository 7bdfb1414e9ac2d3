import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { Webhook } from "svix";
import { assertFields, assertRejects, createClient, getIds, secret, startReceiver, svix, waitUntil } from "./support.js";

export async function checkApplications() {
  await svix.health.get();
  const { application } = svix;
  const fields = { name: "Acme", uid: "acme", throttleRate: 10, metadata: { plan: "gold" } };
  const app = assertFields(await application.create(fields, { idempotencyKey: "once" }), { ...fields, id: /^app_/, createdAt: Date, updatedAt: Date });
  assert.deepEqual(await application.create(fields, { idempotencyKey: "once" }), app);
  assertFields(await assertRejects(application.create(fields), 409), { code: "conflict" });
  assert.deepEqual(await application.getOrCreate({ name: "Other", uid: "acme" }), app);
  assert.deepEqual(await application.get("acme"), app);

  assertFields(await application.patch(app.id, { name: "Acme Ltd", throttleRate: null }), { ...fields, name: "Acme Ltd", throttleRate: null });
  assertFields(await application.upsert("acme", { name: "Reset", uid: "acme" }), { id: app.id, name: "Reset", metadata: {} });
  const second = assertFields(await application.upsert("second", { name: "Second" }), { uid: "second" });

  const last = assertFields(await application.list({ limit: 1, order: "descending" }), { done: false, data: [second] });
  const before = await application.list({ limit: 1, order: "descending", iterator: last.iterator });
  assert.deepEqual(getIds(before), [app.id]);
  assert.deepEqual(getIds(await application.list({ limit: 1, order: "descending", iterator: before.prevIterator })), [second.id]);
  assert.ok(!getIds(await application.list({ excludeAppsWithNoEndpoints: true })).includes(app.id));

  await application.delete("second");
  assertFields(await assertRejects(application.get(second.id), 404), { code: "not_found" });
  assertFields((await assertRejects(application.create({ name: "" }), 422)).detail[0], { loc: ["body", "name"], msg: /required/, type: "value_error" });
  assertFields(await assertRejects(createClient("wrong").application.list(), 401), { code: "authentication_failed" });
}

export async function checkEventTypes() {
  const { eventType } = svix;
  const schemas = { 1: { type: "object", properties: { id: { type: "integer" } } } };
  const fields = { name: "a.created", description: "Made", deprecated: true, schemas, groupName: "A", featureFlags: ["beta"] };
  const type = assertFields(await eventType.create(fields), { ...fields, archived: false, createdAt: Date, updatedAt: Date });
  assert.deepEqual(await eventType.get("a.created"), type);
  assertFields((await eventType.list({ limit: 1 })).data[0], { name: "a.created", schemas: null });
  assertFields(await eventType.list({ limit: 1, withContent: true }), { data: [type] });

  assertFields(await eventType.patch("a.created", { description: "New", groupName: null }), { description: "New", groupName: null, schemas });
  assertFields(await eventType.upsert("a.created", { description: "Reset" }), { description: "Reset", schemas: null, deprecated: false });
  await eventType.delete("a.created");
  assert.ok(!getIds(await eventType.list(), "name").includes("a.created"));
  assertFields((await eventType.list({ includeArchived: true })).data[0], { name: "a.created", archived: true });
  assert.deepEqual(getIds(await eventType.list({ archiveStatus: "archived" }), "name"), ["a.created"]);
  assert.ok(!getIds(await eventType.list({ archiveStatus: "active", includeArchived: true }), "name").includes("a.created"));
  await eventType.delete("a.created", { expunge: true });
  await assertRejects(eventType.get("a.created"), 404);

  const post = { description: "A pet came", requestBody: { content: { "application/json": { schema: schemas[1] } } } };
  const spec = { openapi: "3.1.0", info: { title: "Pets", version: "1" }, webhooks: { "pet.new": { post } } };
  const { data: plan } = await eventType.importOpenapi({ spec, dryRun: true });
  assertFields(plan.toModify[0], { name: "pet.new", description: "A pet came", deprecated: false });
  await assertRejects(eventType.get("pet.new"), 404);
  assertFields((await eventType.importOpenapi({ specRaw: JSON.stringify(spec) })).data, { modified: ["pet.new"] });
  assertFields((await eventType.get("pet.new")).schemas[1], schemas[1]);
}

export async function checkPortalTokens() {
  const { authentication } = svix;
  const access = await authentication.appPortalAccess("portal", {
    application: { name: "Portal", uid: "portal" },
    capabilities: ["ViewBase"],
    featureFlags: ["beta"],
    expiry: 3600,
    sessionId: "first",
  });
  assertFields(access, { url: /^http/ });
  const waitUntilRevoked = (token) => waitUntil(() => createClient(token).application.get("portal").catch((error) => error), ({ code }) => code === 401);
  const viewer = createClient(access.token);
  assertFields(await viewer.application.get("portal"), { name: "Portal" });
  await assertRejects(viewer.endpoint.create("portal", { url: (await startReceiver()).url }), 403);

  const other = await authentication.appPortalAccess("portal", { readOnly: true });
  await authentication.expireAll("portal", { expiry: 0, sessionIds: ["first"] });
  await waitUntilRevoked(access.token);
  await createClient(other.token).authentication.logout();
  await waitUntilRevoked(other.token);
}

export async function checkSources() {
  const { source, endpoint, authentication } = svix.ingest;
  const fields = { name: "GitHub", uid: "github", metadata: { team: "red" }, type: "github" };
  const created = await source.create({ ...fields, config: { secret: "shared with GitHub" } });
  assertFields(created, { ...fields, id: /^src_/, ingestUrl: /^http/, createdAt: Date, updatedAt: Date });
  assertFields(await source.get("github"), { ...fields, id: created.id });
  assertFields((await source.list({ limit: 1, order: "descending" })).data[0], { ...fields, id: created.id });
  assertFields(await source.upsert("github", { ...fields, name: "Renamed", config: { secret: "shared with GitHub" } }), { id: created.id, name: "Renamed" });
  assertFields(await authentication.consumerPortalAccess("github", { expiry: 3600, readOnly: true }), { url: /^http/, token: /./ });
  const { ingestUrl } = await source.rotateToken("github");
  assert.notEqual(ingestUrl, created.ingestUrl);

  const receiver = await startReceiver();
  await endpoint.create("github", { url: receiver.url, secret });
  const body = '{"zen": "Keep it logically awesome."}';
  const signature = `sha256=${createHmac("sha256", "shared with GitHub").update(body).digest("hex")}`;
  const headers = { "content-type": "application/json", "x-github-event": "ping", "x-github-delivery": "1", "x-hub-signature-256": signature };
  assert.ok((await fetch(ingestUrl, { method: "POST", headers, body })).ok);
  const [forwarded] = await waitUntil(() => receiver.requests, ({ length }) => length > 0);
  new Webhook(secret).verify(body, forwarded.headers);

  for (const type of ["stripe", "shopify", "svix", "meta", "generic-webhook"]) {
    assertFields(await source.create({ name: type, type, config: { secret, verifyToken: "token" } }), { type });
  }
  assert.match((await assertRejects(source.create({ name: "Slack", type: "slack", config: { secret } }), 422)).detail[0].msg, /not supported/);
  await source.delete("github");
  await assertRejects(source.get(created.id), 404);
}
