// A webhook receiver that acts once on each event. Put your own work in handleEvent().
import express from "express";
import pg from "pg";
import { Webhook, WebhookVerificationError } from "standardwebhooks";

const { DATABASE_URL, WEBHOOK_SECRET, HOST = "127.0.0.1", PORT = "3000" } = process.env;
if (!DATABASE_URL || !WEBHOOK_SECRET) {
  console.error("Set DATABASE_URL and WEBHOOK_SECRET.");
  process.exit(2);
}

// Must exceed the sender's retention, since it can replay any message that it stores.
const ID_RETENTION = "120 days";

const webhook = new Webhook(WEBHOOK_SECRET);
const pool = new pg.Pool({ connectionString: DATABASE_URL, connectionTimeoutMillis: 5000, statement_timeout: 5000 });

// A lost connection is an error event too, and one with no listener ends the process.
pool.on("error", () => {});
pool.on("connect", (client) => client.on("error", (error) => console.error("Lost a database connection:", error.message)));

// What handleEvent() writes through db commits together with the event's id, or not at all.
// The sender is waiting: for slow work, insert a job here and run it elsewhere.
async function handleEvent(db, id, event) {
  await db.query("INSERT INTO activity (webhook_id, type) VALUES ($1, $2)", [id, event?.type]);
}

async function handleEventOnce(id, event) {
  const db = await pool.connect();
  try {
    await db.query("BEGIN");
    // A concurrent duplicate blocks here, and inserts nothing if this transaction commits.
    const { rowCount } = await db.query("INSERT INTO webhook_ids (id) VALUES ($1) ON CONFLICT DO NOTHING", [id]);
    if (rowCount === 1) await handleEvent(db, id, event);
    // If handleEvent() swallowed a query error, COMMIT rolls back.
    const { command } = await db.query("COMMIT");
    if (command !== "COMMIT") throw new Error("the transaction was rolled back");
    db.release();
  } catch (error) {
    db.release(true); // Closing the connection rolls back.
    throw error;
  }
}

async function deleteExpiredIds() {
  await pool.query("DELETE FROM webhook_ids WHERE received_at < now() - $1::interval", [ID_RETENTION]);
}

const app = express();

// The signature covers the raw bytes, so this route must come before any express.json().
// The limit holds an inbound source's largest payload, 25 MiB, as base64 inside a CloudEvent.
app.post("/webhooks", express.raw({ type: () => true, limit: "34mb" }), async (req, res) => {
  const challenge = req.get("webhook-challenge");
  if (challenge) {
    return res.set("webhook-challenge-response", webhook.endpointVerificationResponse(challenge)).sendStatus(204);
  }

  let event;
  try {
    event = webhook.verify(req.body ?? "", req.headers);
  } catch (error) {
    if (error instanceof WebhookVerificationError) return res.status(401).type("text").send(error.message);
    return res.status(400).type("text").send("The body is not JSON");
  }

  const id = req.get("webhook-id");
  try {
    await handleEventOnce(id, event);
    res.sendStatus(204);
  } catch (error) {
    console.error(`Could not handle ${id}:`, error.message);
    res.sendStatus(503); // The sender will try again.
  }
});

// Express's default error handler would respond to an oversized body with a stack trace.
app.use((error, req, res, next) => res.sendStatus(error.status ?? 500));

await pool.query(`
  CREATE TABLE IF NOT EXISTS webhook_ids (id text PRIMARY KEY, received_at timestamptz NOT NULL DEFAULT now());
  CREATE INDEX IF NOT EXISTS webhook_ids_received_at ON webhook_ids (received_at);
  CREATE TABLE IF NOT EXISTS activity (webhook_id text NOT NULL, type text)`);
setInterval(() => deleteExpiredIds().catch((error) => console.error("Could not delete expired ids:", error.message)), 3_600_000);

app.listen(PORT, HOST, (error) => {
  if (error) throw error;
  console.log(`Receiving at http://${HOST}:${PORT}/webhooks`);
});
