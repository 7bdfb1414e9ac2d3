-- History: what was accepted, and what became of it.
-- The three large tables are partitioned alike by message id, that is by time of acceptance.

CREATE TABLE partitions (
    starts_at timestamptz PRIMARY KEY,
    ends_at   timestamptz NOT NULL
);

CREATE TABLE messages (
    app_id       uuid NOT NULL,
    id           uuid NOT NULL,
    test         boolean NOT NULL,
    event_type   text COLLATE "C" NOT NULL,
    event_id     text,
    -- NULL means a JSON payload. A raw one has its content type here.
    content_type text,
    ordering_key text,
    trace_parent text,
    channels     text[],
    tags         text[],
    deliver_at   timestamptz,
    -- Set when the sender asked for a shorter retention of the payload.
    expires_at   timestamptz,
    -- Set if the payload is stored as a Zstandard frame.
    unpacked_size integer,
    -- NULL once erased.
    payload      bytea COMPRESSION lz4,
    PRIMARY KEY (app_id, id)
) PARTITION BY RANGE (id);
CREATE INDEX messages_by_type ON messages (app_id, event_type, id) WHERE event_type IS NOT NULL;
-- The application is indexed as one more label, so that a search does not meet others' messages with the same one.
CREATE INDEX messages_by_channel ON messages USING gin ((channels || app_id::text)) WHERE channels IS NOT NULL;
CREATE INDEX messages_by_tag ON messages USING gin ((tags || app_id::text)) WHERE tags IS NOT NULL;
CREATE INDEX messages_expiring ON messages (expires_at) WHERE expires_at IS NOT NULL AND payload IS NOT NULL;

-- The newest of an application's messages whose payload has been blanked. Past it, the hourly counts say what a
-- replay would send.
CREATE TABLE erasures (
    app_id uuid PRIMARY KEY REFERENCES applications ON DELETE CASCADE,
    newest uuid NOT NULL
);

-- Deliveries that have ended. A recovery moves a failed one back to pending.
CREATE TABLE outcomes (
    endpoint_id uuid NOT NULL,
    message_id  uuid NOT NULL,
    tenant_id   uuid NOT NULL,
    app_id      uuid NOT NULL,
    ended_at    timestamptz NOT NULL DEFAULT now(),
    -- 0 succeeded, 2 failed, 4 canceled.
    status      smallint NOT NULL,
    reason      text NOT NULL,
    PRIMARY KEY (endpoint_id, message_id)
) PARTITION BY RANGE (message_id);
CREATE INDEX outcomes_unsuccessful ON outcomes (endpoint_id, status, message_id) WHERE status <> 0;
CREATE INDEX dead_letters_by_app ON outcomes (app_id, message_id, endpoint_id) WHERE status = 2;
CREATE INDEX dead_letters_by_tenant ON outcomes (tenant_id, message_id, endpoint_id) WHERE status = 2;

CREATE TABLE attempts (
    message_id   uuid NOT NULL,
    id           uuid NOT NULL,
    endpoint_id  uuid NOT NULL,
    duration_ms  integer NOT NULL,
    -- 0 for no reply.
    status_code  smallint NOT NULL,
    -- The code's hundred, from 0 to 5. Only 2 is a success.
    status_class smallint NOT NULL,
    manual       boolean NOT NULL,
    url          text NOT NULL,
    failure      text NOT NULL,
    cause        text NOT NULL,
    -- NULL once erased.
    response     bytea COMPRESSION lz4,
    PRIMARY KEY (message_id, id)
) PARTITION BY RANGE (message_id);
-- One index serves every list of an endpoint's attempts: a list merges the classes that it wants.
CREATE INDEX attempts_by_endpoint ON attempts (endpoint_id, status_class, id);

-- What one transaction changed in the counts. Appending a row is all that sending pays; rows are folded into
-- the hourly tables every few seconds, and before those are read.
CREATE TABLE tallies (
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    changes    bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, vacuum_truncate = false);
ALTER TABLE tallies ALTER changes SET STORAGE EXTERNAL;
CREATE INDEX tallies_by_age ON tallies (created_at);

-- Deliveries count, by their present status, in the hour of their message. Attempts count in their own hour.
CREATE TABLE endpoint_hours (
    endpoint_id        uuid NOT NULL,
    hour               timestamptz NOT NULL,
    pending            bigint NOT NULL,
    sending            bigint NOT NULL,
    succeeded          bigint NOT NULL,
    failed             bigint NOT NULL,
    canceled           bigint NOT NULL,
    attempts_succeeded bigint NOT NULL,
    attempts_failed    bigint NOT NULL,
    duration_ms        bigint NOT NULL,
    PRIMARY KEY (endpoint_id, hour)
) WITH (fillfactor = 80);

-- The same for all of a tenant's endpoints, and its messages.
CREATE TABLE tenant_hours (
    tenant_id          uuid NOT NULL,
    hour               timestamptz NOT NULL,
    pending            bigint NOT NULL,
    sending            bigint NOT NULL,
    succeeded          bigint NOT NULL,
    failed             bigint NOT NULL,
    canceled           bigint NOT NULL,
    attempts_succeeded bigint NOT NULL,
    attempts_failed    bigint NOT NULL,
    duration_ms        bigint NOT NULL,
    messages           bigint NOT NULL,
    PRIMARY KEY (tenant_id, hour)
) WITH (fillfactor = 80);
