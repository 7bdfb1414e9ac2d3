import assert from "node:assert/strict";
import { Webhook as StandardWebhook } from "standardwebhooks";
import { MessageStatus, messageInRaw, StatusCodeClass, Webhook, WebhookVerificationError } from "svix";
import { anHourAgo, apiKey, assertFields, assertRejects, getIds, secret, serverUrl, startReceiver, svix, waitForTask, waitUntil } from "./support.js";

const { message, messageAttempt, endpoint } = svix;
const defaultMessage = { eventType: "invoice.paid", payload: { n: 1 } };

async function createCustomer() {
  const receiver = await startReceiver();
  const app = (await svix.application.create({ name: "Customer" })).id;
  const endpointId = (await endpoint.create(app, { url: receiver.url, secret })).id;
  const waitForStats = (field, count) => waitUntil(() => endpoint.getStats(app, endpointId, { since: anHourAgo }), (stats) => stats[field] === count);
  return { app, endpointId, receiver, waitForStats };
}

export async function checkSending() {
  const { app, receiver } = await createCustomer();
  const fields = { eventType: "invoice.paid", eventId: "one", payload: { z: "₹<&>", a: [1.5, null] }, channels: ["eu"], tags: ["big"] };
  const sent = await message.create(app, { ...fields, payloadRetentionPeriod: 2 }, { withContent: true });
  assertFields(sent, { ...fields, id: /^msg_/, timestamp: Date });
  assertFields(await assertRejects(message.create(app, fields), 409), { code: "conflict", id: sent.id });
  assert.deepEqual(await message.get(app, "one", { withContent: true }), sent);
  assertFields(await message.get(app, sent.id), { payload: {} });

  const { body, headers } = await receiver.waitForRequest(sent.id);
  assert.equal(body, JSON.stringify(fields.payload));
  assert.deepEqual(new StandardWebhook(secret).verify(body, headers), fields.payload);
  new Webhook(secret).verify(body, headers);
  assert.throws(() => new Webhook(secret).verify(`${body} `, headers), WebhookVerificationError);

  // A Date has only milliseconds, so the messages are kept that far apart.
  const waitForNextMillisecond = (after) => waitUntil(Date.now, (now) => now > after.timestamp);
  await waitForNextMillisecond(sent);
  const raw = await message.create(app, messageInRaw("report.ready", "a,b\n1,2\n", "text/csv"));
  const delivered = assertFields(await receiver.waitForRequest(raw.id), { body: "a,b\n1,2\n" });
  assertFields(delivered.headers, { "content-type": "text/csv", "svix-id": null });

  await waitForNextMillisecond(raw);
  const deliverAt = new Date(Date.now() + 3_600_000);
  const scheduled = assertFields(await message.create(app, { ...defaultMessage, deliverAt, payloadRetentionHours: 5 }), { deliverAt });
  assertFields((await messageAttempt.listAttemptedDestinations(app, scheduled.id)).data[0], { status: MessageStatus.Pending, nextAttempt: deliverAt });

  const listIds = async (options) => getIds(await message.list(app, options));
  assert.deepEqual(await listIds(), [scheduled.id, raw.id, sent.id]);
  assert.deepEqual(await listIds({ iterator: (await message.list(app, { limit: 2 })).iterator }), [sent.id]);
  assert.deepEqual(await listIds({ eventTypes: ["report.ready", "other"] }), [raw.id]);
  assert.deepEqual(await listIds({ after: scheduled.timestamp }), [scheduled.id]);
  assert.deepEqual(await listIds({ before: raw.timestamp }), [sent.id]);
  assertFields(await message.list(app, { channel: "eu", tag: "big", withContent: true }), { data: [sent] });

  await message.create("made", { ...defaultMessage, application: { name: "Made by a send", uid: "made" } });
  assertFields(await svix.application.get("made"), { name: "Made by a send" });
  assertFields(await message.precheck("made", { eventType: "invoice.paid" }), { active: false });
  assertFields(await message.precheck(app, { eventType: "invoice.paid", channels: ["eu"] }), { active: true });
}

export async function checkSvixHeaders() {
  const { app, receiver } = await createCustomer();
  const setSvixHeaders = async (svixHeaders) => {
    const request = { method: "PATCH", headers: { authorization: `Bearer ${apiKey}` }, body: JSON.stringify({ svixHeaders }) };
    assert.ok((await fetch(`${serverUrl}/api/v1/settings`, request)).ok);
  };
  await setSvixHeaders(true);
  const { body, headers } = await receiver.waitForRequest((await message.create(app, defaultMessage)).id);
  new Webhook(secret).verify(body, Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith("svix-"))));
  await setSvixHeaders(false);
}

export async function checkAttemptsAndReplay() {
  const { app, endpointId, receiver, waitForStats } = await createCustomer();
  receiver.status = 500;
  const { id } = await message.create(app, { ...defaultMessage, channels: ["eu"], tags: ["big"] });
  assert.deepEqual(await waitForStats("fail", 1), { success: 0, pending: 0, sending: 0, fail: 1, canceled: 0 });
  assert.deepEqual(await endpoint.getAttemptStats(app, endpointId, { since: anHourAgo }), { success: 0, fail: 4, canceled: 0 });

  const failed = { status: MessageStatus.Fail, statusText: "fail" };
  const filter = { status: failed.status, channel: "eu", tag: "big", eventTypes: ["invoice.paid"], after: anHourAgo, withContent: true };
  const attempts = await messageAttempt.listByMsg(app, id, { ...filter, endpointId, statusCodeClass: StatusCodeClass.Code5xx });
  assert.equal(attempts.data.length, 4);
  const attempt = assertFields(attempts.data[0], {
    ...failed,
    id: /^atmpt_/,
    msgId: id,
    endpointId,
    url: receiver.url,
    response: "response body",
    responseStatusCode: 500,
    triggerType: 0,
    timestamp: Date,
  });
  assert.ok(attempt.responseDurationMs >= 0);
  assert.deepEqual(await messageAttempt.get(app, id, attempt.id), attempt);
  const byEndpoint = await messageAttempt.listByEndpoint(app, endpointId, { ...filter, withMsg: true });
  assert.deepEqual(getIds(byEndpoint), getIds(attempts));
  assertFields(byEndpoint.data[0].msg, { ...defaultMessage, id });
  assert.deepEqual(getIds(await messageAttempt.listByEndpoint(app, endpointId, { statusCodeClass: StatusCodeClass.CodeNone })), []);
  assertFields((await messageAttempt.listAttemptedMessages(app, endpointId, filter)).data[0], { ...failed, ...defaultMessage, id, timestamp: Date });
  assertFields((await messageAttempt.listAttemptedDestinations(app, id)).data[0], { ...failed, id: endpointId, url: receiver.url, createdAt: Date });

  const assertTaskSendsOne = async (started, task) => {
    assertFields(started, { id: /^qtask_/, task, status: "running", updatedAt: Date });
    const ended = assertFields(await waitForTask(started), { task, data: { messagesSent: 1 } });
    assertFields(await svix.backgroundTask.list({ task, status: "finished", limit: 1 }), { data: [ended] });
  };
  const waitForAttempts = (count) => waitUntil(() => messageAttempt.listByMsg(app, id), ({ data }) => data.length === count);
  receiver.status = 200;
  await assertTaskSendsOne(await endpoint.recover(app, endpointId, { since: anHourAgo }), "endpoint.recover");
  await waitForStats("success", 1);
  await messageAttempt.resend(app, id, endpointId);
  assertFields((await waitForAttempts(6)).data[0], { status: MessageStatus.Success, statusText: "success", triggerType: 1 });
  const selection = { since: anHourAgo, eventTypes: ["invoice.paid"], channel: "eu", tag: "big", status: 0, statusCodeClass: 200 };
  await assertTaskSendsOne(await endpoint.bulkReplay(app, endpointId, selection), "endpoint.bulk-replay");
  await waitForAttempts(7);

  const late = await endpoint.create(app, { url: `${receiver.url}late` });
  await assertTaskSendsOne(await endpoint.replayMissing(app, late.id, { since: anHourAgo, until: new Date(Date.now() + 1) }), "endpoint.replay");
  assertFields(await receiver.waitForRequest(id, 8), { path: "/late" });
}

export async function checkErasing() {
  const { app, endpointId, waitForStats } = await createCustomer();
  const [first, second, third] = await Promise.all([1, 2, 3].map(async () => (await message.create(app, defaultMessage)).id));
  await waitForStats("success", 3);
  const assertPayload = async (id, payload) => assertFields(await message.get(app, id, { withContent: true }), { payload });

  const [attempt] = getIds(await messageAttempt.listByMsg(app, first));
  await messageAttempt.expungeContent(app, first, attempt);
  assertFields(await messageAttempt.get(app, first, attempt), { response: "EXPUNGED" });
  await message.expungeContent(app, first);
  await assertPayload(first, { expired: true });
  await assertRejects(messageAttempt.resend(app, first, endpointId), 400);

  assertFields(await message.bulkExpungeContent(app, { ids: [second, "unknown"] }), { results: { [second]: "expunged", unknown: "not-found" } });
  await assertPayload(second, { expired: true });
  await assertPayload(third, defaultMessage.payload);
  const task = assertFields(await message.expungeAllContents(app), { task: "application.purge_content", updatedAt: Date });
  assert.ok((await waitForTask(task)).data.messagesPurged >= 1);
  await assertPayload(third, { expired: true });
}
