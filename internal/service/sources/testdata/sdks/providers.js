// Manages sources with Svix's client, and sends each what its provider's own SDK signs or verifies.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { sign as signForGitHub } from "@octokit/webhooks-methods";
import "@shopify/shopify-api/adapters/web-api";
import { ApiVersion, LogSeverity, shopifyApi } from "@shopify/shopify-api";
import Razorpay from "razorpay";
import Stripe from "stripe";
import { Svix, Webhook } from "svix";

const { SERVER_URL, API_KEY, RECEIVER_URL, RAZORPAY_URL, SECRET: secret } = process.env;
const { ingest } = new Svix(API_KEY, { serverUrl: SERVER_URL, retryScheduleInMs: [] });
const wrongSecret = "whsec_d3Jvbmc=";
const hmac = (key, body, encoding) => createHmac("sha256", key).update(body).digest(encoding);

async function createSource(type, config = { secret }) {
  const source = await ingest.source.create({ name: type, uid: type, type, config });
  assert.deepEqual([source.type, source.config, source.metadata], [type, {}, {}]);
  await ingest.endpoint.create(source.id, { url: `${RECEIVER_URL}/${type}`, secret });
  return source.ingestUrl;
}

// sign returns the headers for a secret and a body.
async function assertIngested(url, body, sign) {
  const post = async (key) => fetch(url, { method: "POST", body, headers: await sign(key, body) });
  assert.equal((await post(wrongSecret)).status, 401);
  for (const repeat of [false, true]) {
    const response = await post(secret);
    assert.equal(response.status, 200);
    assert.equal((await response.json()).repeat, repeat);
  }
}

await assertIngested(await createSource("stripe"), '{"id": "evt_1", "type": "charge.succeeded", "note": "₹"}', (key, payload) => ({
  "stripe-signature": Stripe.webhooks.generateTestHeaderString({ payload, secret: key }),
}));

const github = await createSource("github");
const issue = '{"action": "opened", "title": "₹ & more"}';
for (const [id, body, type] of [
  ["json-1", issue, "application/json"],
  ["form-1", new URLSearchParams({ payload: issue }).toString(), "application/x-www-form-urlencoded"],
]) {
  await assertIngested(github, body, async (key) => ({
    "content-type": type, "x-github-event": "issues", "x-github-delivery": id, "x-hub-signature-256": await signForGitHub(key, body),
  }));
}

await assertIngested(await createSource("svix"), '{"type": "user.created", "note": "₹"}', (key, body) => {
  const now = new Date();
  return { "svix-id": "msg_1", "svix-timestamp": `${Math.floor(now / 1000)}`, "svix-signature": new Webhook(key).sign("msg_1", now, body) };
});

const shopify = shopifyApi({
  apiKey: "key", apiSecretKey: secret, hostName: "localhost", apiVersion: ApiVersion.July25, isEmbeddedApp: false,
  logger: { level: LogSeverity.Error },
});
await assertIngested(await createSource("shopify"), '{"id": 1, "note": "₹"}', async (key, rawBody) => {
  const headers = {
    "x-shopify-hmac-sha256": hmac(key, rawBody, "base64"), "x-shopify-topic": "orders/paid", "x-shopify-webhook-id": "hook-1",
    "x-shopify-shop-domain": "shop.myshopify.com", "x-shopify-api-version": "2025-07",
  };
  const result = await shopify.webhooks.validate({ rawBody, rawRequest: new Request(SERVER_URL, { method: "POST", headers }) });
  assert.equal(result.valid, key === secret);
  return headers;
});

// The client cannot name Razorpay, and writing back what it read must not switch the verification off.
const read = await ingest.source.get("razorpay");
assert.equal((await ingest.source.upsert("razorpay", { ...read, name: "Renamed" })).name, "Renamed");
await assertIngested(RAZORPAY_URL, '{"event": "payment.captured", "note": "₹"}', (key, body) => {
  const signature = hmac(key, body, "hex");
  assert.equal(Razorpay.validateWebhookSignature(body, signature, secret), key === secret);
  return { "x-razorpay-signature": signature, "x-razorpay-event-id": "Rzp1" };
});

// The rest of the client's ingest calls.
const isUnsupportedError = (error) => JSON.stringify(error.body).includes("not supported");
await createSource("generic-webhook", {});
const first = await createSource("meta", { secret, verifyToken: "hello" });
assert.equal((await ingest.source.list()).data.length, 7);
assert.notEqual((await ingest.source.rotateToken("meta")).ingestUrl, first);
assert.match((await ingest.authentication.consumerPortalAccess("meta", { readOnly: true, expiry: 3600 })).url, /\/portal\//);
await ingest.endpoint.upsert("meta", "second", { url: RECEIVER_URL, throttleRate: 5 });
assert.equal((await ingest.endpoint.get("meta", "second")).throttleRate, 5);
await ingest.endpoint.rotateSecret("meta", "second", { key: secret });
assert.equal((await ingest.endpoint.getSecret("meta", "second")).key, secret);
await ingest.endpoint.setHeaders("meta", "second", { headers: { "X-Team": "billing" } });
assert.deepEqual((await ingest.endpoint.getHeaders("meta", "second")).headers, { "X-Team": "billing" });
await assert.rejects(ingest.endpoint.transformation.get("meta", "second"), isUnsupportedError);
await ingest.endpoint.delete("meta", "second");
assert.equal((await ingest.endpoint.list("meta")).data.length, 1);
await ingest.source.delete("meta");
await assert.rejects(ingest.source.get("meta"), { code: 404 });
const withoutSecret = await ingest.source.create({ name: "No secret yet", type: "github", config: {} });
assert.equal((await fetch(withoutSecret.ingestUrl, { method: "POST", body: "{}" })).status, 401);
await assert.rejects(ingest.source.create({ name: "Zoom", type: "zoom", config: { secret } }), isUnsupportedError);
