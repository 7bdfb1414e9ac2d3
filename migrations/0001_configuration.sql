-- Configuration: who may send, and where messages go.
-- Ids start with their creation time, so no table repeats it in a column.
--
-- Some indexes, here and in the other files, have a condition that is always true. It offers the index only to
-- queries that name that column, so that a plan made while the table was empty cannot choose it for a lookup
-- by primary key.

-- The operator's keys that stored ciphertexts may need. A process that lacks one refuses to start.
CREATE TABLE secret_keys (
    id         bytea PRIMARY KEY,
    -- The run of `surehook rekey` that means to retire the key. Whoever writes with the key clears it.
    retired_by uuid
);

-- The trigger of every encrypted column, whose name is its argument. It keeps secret_keys true even if a process
-- goes on writing with a key that is being retired. The shared lock makes a rekey wait for writes under way.
CREATE FUNCTION note_secret_key() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    key_id bytea;
BEGIN
    EXECUTE format('SELECT substring(($1).%I FOR 8)', TG_ARGV[0]) INTO key_id USING NEW;
    PERFORM FROM secret_keys WHERE id = key_id AND retired_by IS NULL FOR SHARE;
    IF NOT FOUND THEN
        INSERT INTO secret_keys VALUES (key_id) ON CONFLICT (id) DO UPDATE SET retired_by = NULL;
    END IF;
    RETURN NULL;
END
$$;

-- Random keys that Surehook signs its own tokens with. Being stored, they outlive the operator's key.
CREATE TABLE signing_keys (
    id     uuid PRIMARY KEY,
    -- Encrypted.
    secret bytea NOT NULL
);
CREATE TRIGGER sealed AFTER INSERT OR UPDATE OF secret ON signing_keys
    FOR EACH ROW EXECUTE FUNCTION note_secret_key('secret');

CREATE TABLE tenants (
    id                      uuid PRIMARY KEY,
    name                    text NOT NULL,
    environment             text NOT NULL,
    suspended               boolean NOT NULL DEFAULT false,
    -- NULL leaves a setting to the operator.
    retry_schedule          interval[],
    request_timeout         interval,
    retention_days          integer,
    svix_headers            boolean NOT NULL DEFAULT false,
    validate_payloads       boolean NOT NULL DEFAULT false,
    -- 0 is unlimited.
    requests_per_second     integer NOT NULL DEFAULT 0,
    max_endpoints           integer NOT NULL DEFAULT 0,
    max_backlog             bigint NOT NULL DEFAULT 0,
    -- Raised by every change to the tenant or its event types. See applications.version.
    version                 bigint NOT NULL DEFAULT 0,
    updated_at              timestamptz NOT NULL DEFAULT now(),
    deleted_at              timestamptz
);

CREATE TABLE api_keys (
    id         uuid PRIMARY KEY,
    tenant_id  uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name       text NOT NULL,
    kind       text NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    expires_at timestamptz,
    revoked_at timestamptz
);
CREATE INDEX api_keys_by_tenant ON api_keys (tenant_id, id);

CREATE TABLE console_links (
    id         uuid PRIMARY KEY,
    tenant_id  uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name       text NOT NULL,
    role       text NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    expires_at timestamptz,
    revoked_at timestamptz
);
CREATE INDEX console_links_by_tenant ON console_links (tenant_id, id);

-- Apart from tenants, whose rows are read for every send.
CREATE TABLE brandings (
    tenant_id     uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    display_name  text NOT NULL,
    color         text NOT NULL,
    logo_type     text NOT NULL,
    logo          bytea,
    logo_version  text GENERATED ALWAYS AS (left(encode(sha256(logo), 'hex'), 16)) STORED,
    embed_origins text[]
);

CREATE TABLE event_types (
    tenant_id     uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name          text COLLATE "C" NOT NULL,
    description   text NOT NULL,
    archived      boolean NOT NULL DEFAULT false,
    deprecated    boolean NOT NULL DEFAULT false,
    -- A JSON object from version to schema. Not jsonb, which would reorder an example's keys.
    schemas       bytea,
    feature_flags text[],
    group_name    text NOT NULL DEFAULT '',
    created_at    timestamptz NOT NULL DEFAULT now(),
    updated_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, name)
);

CREATE TABLE applications (
    id             uuid PRIMARY KEY,
    tenant_id      uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    kind           text NOT NULL,
    uid            text,
    name           text NOT NULL,
    throttle_rate  integer NOT NULL DEFAULT 0,
    metadata       jsonb NOT NULL DEFAULT '{}',
    contact_emails text[],
    -- Payloads of messages with lower ids count as erased, whether or not their bytes are gone yet.
    erased_before  uuid NOT NULL DEFAULT '00000000-0000-0000-0000-000000000000',
    -- Raised by every change to the application or its endpoints. Added to the tenant's version it gives the
    -- revision, by which every accept and claim checks that its cached configuration is current.
    version        bigint NOT NULL DEFAULT 0,
    updated_at     timestamptz NOT NULL DEFAULT now(),
    deleted_at     timestamptz
);
CREATE UNIQUE INDEX applications_uid ON applications (tenant_id, kind, uid) WHERE uid IS NOT NULL AND deleted_at IS NULL;
CREATE INDEX applications_by_tenant ON applications (tenant_id, kind, id) WHERE tenant_id IS NOT NULL;
CREATE INDEX applications_by_name ON applications (tenant_id, (lower(name) COLLATE "C")) WHERE kind <> 'operational' AND deleted_at IS NULL;

CREATE TABLE endpoints (
    id              uuid PRIMARY KEY,
    tenant_id       uuid NOT NULL,
    app_id          uuid NOT NULL REFERENCES applications ON DELETE CASCADE,
    uid             text,
    -- With any password masked. The real one is in credentials.
    url             text NOT NULL,
    description     text NOT NULL DEFAULT '',
    metadata        jsonb NOT NULL DEFAULT '{}',
    contact_emails  text[],
    -- Encrypted: signing secrets, custom headers and authentication. NULL once the endpoint is deleted.
    credentials     bytea,

    event_types     text[],
    channels        text[],
    filter          text NOT NULL DEFAULT '',

    format          text NOT NULL,
    ordering        text NOT NULL,
    throttle_rate   integer NOT NULL DEFAULT 0,
    max_concurrency integer NOT NULL DEFAULT 0,

    paused_at       timestamptz,
    paused_until    timestamptz,
    paused_before   interval NOT NULL DEFAULT '0',

    disabled_reason text NOT NULL DEFAULT '',
    disabled_at     timestamptz,
    verified_at     timestamptz,

    -- Written by the worker that holds the endpoint's lane, but only within the epoch that it observed.
    health_epoch    integer NOT NULL DEFAULT 0,
    failing_since   timestamptz,
    last_failure_at timestamptz,
    loss_noticed_at timestamptz,
    warned          boolean NOT NULL DEFAULT false,
    down            boolean NOT NULL DEFAULT false,

    updated_at      timestamptz NOT NULL DEFAULT now(),
    deleted_at      timestamptz
);
CREATE UNIQUE INDEX endpoints_uid ON endpoints (app_id, uid) WHERE uid IS NOT NULL AND deleted_at IS NULL;
CREATE INDEX endpoints_by_app ON endpoints (app_id, id) WHERE app_id IS NOT NULL;
CREATE INDEX endpoints_by_tenant ON endpoints (tenant_id) WHERE deleted_at IS NULL;
CREATE INDEX endpoints_by_uid ON endpoints (tenant_id, uid) WHERE uid IS NOT NULL AND url <> '' AND deleted_at IS NULL;
CREATE INDEX endpoints_by_address ON endpoints (tenant_id, (left(lower(substr(url, strpos(url, '//') + 2)), 200) COLLATE "C"))
    WHERE url <> '' AND deleted_at IS NULL;
CREATE INDEX endpoints_troubled ON endpoints (tenant_id, id)
    WHERE deleted_at IS NULL AND (disabled_reason IN ('gone', 'failing') OR disabled_reason = '' AND failing_since IS NOT NULL);
CREATE INDEX endpoints_disabled ON endpoints (disabled_reason) WHERE disabled_reason <> '' AND deleted_at IS NULL;
CREATE INDEX endpoints_deleted ON endpoints (tenant_id) WHERE deleted_at IS NOT NULL;
CREATE TRIGGER sealed AFTER INSERT OR UPDATE OF credentials ON endpoints
    FOR EACH ROW WHEN (NEW.credentials IS NOT NULL) EXECUTE FUNCTION note_secret_key('credentials');

-- What an application of kind source has beyond the others.
CREATE TABLE sources (
    app_id           uuid PRIMARY KEY REFERENCES applications ON DELETE CASCADE,
    -- Encrypted: the provider, its secrets and options, and the tokens of the ingest URL.
    config           bytea NOT NULL,
    -- Each process adds what it has counted every few seconds.
    accepted         bigint NOT NULL DEFAULT 0,
    repeated         bigint NOT NULL DEFAULT 0,
    rejected         bigint NOT NULL DEFAULT 0,
    too_large        bigint NOT NULL DEFAULT 0,
    last_accepted_at timestamptz,
    last_rejected_at timestamptz,
    last_rejection   text NOT NULL DEFAULT ''
);
CREATE TRIGGER sealed AFTER INSERT OR UPDATE OF config ON sources
    FOR EACH ROW EXECUTE FUNCTION note_secret_key('config');

-- A portal token works only while it has an unexpired row here.
CREATE TABLE portal_tokens (
    id            uuid PRIMARY KEY,
    app_id        uuid NOT NULL REFERENCES applications ON DELETE CASCADE,
    session_id    text NOT NULL,
    capabilities  text[],
    read_only     boolean NOT NULL,
    feature_flags text[],
    expires_at    timestamptz NOT NULL
);
CREATE INDEX portal_tokens_by_app ON portal_tokens (app_id);
CREATE INDEX portal_tokens_by_expiry ON portal_tokens (expires_at);

CREATE TABLE audit_log (
    tenant_id  uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id         uuid NOT NULL,
    actor_kind text NOT NULL,
    actor_id   text NOT NULL,
    actor_name text NOT NULL,
    action     text NOT NULL,
    -- As users see them, for the entry outlives what they name.
    app        text NOT NULL,
    target     text NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
