-- The queue: everything that is still to be done.

-- These tables turn over quickly, so they are vacuumed by count and not by share. Truncating them would take
-- a lock that stalls sending.

CREATE SEQUENCE delivery_order;

-- A delivery is either here, as copy 0, or in outcomes. Other copies are further sends of a delivery:
-- copy 1 replays one that succeeded, and higher ones are resends.
CREATE TABLE pending (
    endpoint_id uuid NOT NULL,
    message_id  uuid NOT NULL,
    copy        bigint NOT NULL DEFAULT 0,
    seq         bigint NOT NULL DEFAULT nextval('delivery_order'),
    due_at      timestamptz NOT NULL,
    -- When the retry window opened, by the endpoint's own clock, which stands still during a pause.
    started_at  timestamptz NOT NULL,
    size        integer NOT NULL,
    -- 0 fresh, 1 retries and replays, 2 resends and tests.
    track       smallint NOT NULL,
    attempts    smallint NOT NULL DEFAULT 0,
    manual      boolean NOT NULL DEFAULT false,
    -- Set by Retry-After and deliverAt. Nothing brings the delivery forward beyond it.
    not_before  timestamptz,
    -- NULL is unordered. Otherwise the row waits for all with the same key and a lower seq.
    order_key   text COLLATE "C",
    PRIMARY KEY (endpoint_id, message_id, copy)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000, vacuum_truncate = false);

CREATE INDEX pending_by_due ON pending (endpoint_id, track, due_at, seq) WHERE track IS NOT NULL;
CREATE INDEX pending_by_order ON pending (endpoint_id, order_key, seq) WHERE order_key IS NOT NULL;
CREATE INDEX pending_retries ON pending (endpoint_id, copy, message_id) WHERE attempts > 0;

-- A transaction that makes deliveries due leaves one row here: the durable twin of its Asynq task. The worker
-- that gets the task deletes the row. One that is left over is folded into lanes.
CREATE TABLE arrivals (
    id           uuid PRIMARY KEY,
    created_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    endpoint_ids uuid[] NOT NULL,
    due_from     timestamptz NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, vacuum_truncate = false);
ALTER TABLE arrivals ALTER endpoint_ids SET STORAGE EXTERNAL;
CREATE INDEX arrivals_by_age ON arrivals (created_at);

-- A worker's lease, which covers all of its lanes.
CREATE TABLE workers (
    id         uuid PRIMARY KEY,
    expires_at timestamptz NOT NULL,
    -- Raised when the worker rereads its lanes, to void any earlier request of its own that is still under way.
    term       bigint NOT NULL DEFAULT 0,
    lanes      integer NOT NULL DEFAULT 0
);

-- Aborts the transaction of a worker whose lease is gone.
CREATE FUNCTION require_lease(worker uuid, worker_term bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM workers WHERE id = worker AND term = worker_term) THEN
        RAISE transaction_rollback USING MESSAGE = 'the lease is lost';
    END IF;
END
$$;

-- An endpoint that a worker is serving, or that has deliveries waiting for one.
CREATE TABLE lanes (
    endpoint_id uuid PRIMARY KEY,
    worker_id   uuid,
    -- The earliest due_at among deliveries that no worker has been told of, and when one should look at them.
    due_from    timestamptz,
    wake_at     timestamptz
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, vacuum_truncate = false);
CREATE INDEX lanes_by_worker ON lanes (worker_id, wake_at) WHERE worker_id IS NOT NULL;
CREATE INDEX lanes_unheld ON lanes (wake_at) WHERE worker_id IS NULL;

-- How far ahead the endpoints of a throttled application have booked its rate.
CREATE TABLE application_rates (
    app_id       uuid PRIMARY KEY,
    booked_until timestamptz NOT NULL
);

-- A send remembers its message. Any other request remembers its reply, encrypted.
CREATE TABLE idempotency_keys (
    -- A hash of the key, the tenant, the kind of credential and the path.
    key          uuid PRIMARY KEY,
    request_hash uuid NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    message_id   uuid,
    reply        bytea,
    -- Set with the reply, so that erasing the tenant finds it. A foreign key would cost every send a trigger.
    tenant_id    uuid
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);
CREATE INDEX idempotency_keys_by_tenant ON idempotency_keys (tenant_id) WHERE tenant_id IS NOT NULL;
-- A row is inserted without its reply, so sends never meet this trigger.
CREATE TRIGGER sealed AFTER UPDATE OF reply ON idempotency_keys
    FOR EACH ROW WHEN (NEW.reply IS NOT NULL) EXECUTE FUNCTION note_secret_key('reply');

CREATE TABLE event_ids (
    app_id     uuid NOT NULL,
    event_id   text COLLATE "C" NOT NULL,
    message_id uuid NOT NULL,
    PRIMARY KEY (app_id, event_id)
);
CREATE INDEX event_ids_by_age ON event_ids (message_id);
-- For the console's search, which knows no application.
CREATE INDEX event_ids_by_name ON event_ids (event_id, app_id);

-- Long work, done in short steps. Each step is a transaction that holds this row.
CREATE TABLE tasks (
    id         uuid PRIMARY KEY,
    tenant_id  uuid NOT NULL,
    app_id     uuid NOT NULL,
    kind       text NOT NULL,
    status     text NOT NULL DEFAULT 'running',
    -- What to do and how far it has come, in the form that its kind defines.
    state      jsonb NOT NULL,
    count      bigint NOT NULL DEFAULT 0,
    failures   integer NOT NULL DEFAULT 0,
    due_at     timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX tasks_due ON tasks (due_at) WHERE status = 'running';
CREATE INDEX tasks_by_tenant ON tasks (tenant_id, id);
