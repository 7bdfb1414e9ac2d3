-- Events that wait for `surehook relay`, which deletes each once it is accepted.
CREATE TABLE IF NOT EXISTS {outbox} (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    app          text NOT NULL,
    event_type   text NOT NULL,
    -- Not jsonb, which would rewrite it.
    payload      text NOT NULL,
    -- NULL for JSON.
    content_type text,
    -- Deduplicates a row that is sent twice. Random, so that it cannot collide with another table's ids.
    event_id     text NOT NULL DEFAULT gen_random_uuid()::text CHECK (event_id <> ''),
    ordering_key text,
    channels     text[],
    tags         text[],
    deliver_at   timestamptz,
    created_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- Why the API rejected the row. Set it to NULL to send the row again.
    refusal      text
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = false);
CREATE INDEX IF NOT EXISTS {waiting} ON {outbox} (id) WHERE refusal IS NULL;
CREATE INDEX IF NOT EXISTS {set_aside} ON {outbox} (created_at) WHERE refusal IS NOT NULL;

-- Elects the active relay when several run.
CREATE TABLE IF NOT EXISTS {lease} (
    one        boolean PRIMARY KEY DEFAULT true CHECK (one),
    holder     text NOT NULL,
    expires_at timestamptz NOT NULL
);
