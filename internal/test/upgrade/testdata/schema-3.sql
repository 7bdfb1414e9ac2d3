-- Written by `make fixture`. Its keys open nothing else.
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.note_secret_key() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$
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
$_$;
CREATE FUNCTION public.require_lease(worker uuid, worker_term bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM workers WHERE id = worker AND term = worker_term) THEN
        RAISE transaction_rollback USING MESSAGE = 'the lease is lost';
    END IF;
END
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.api_keys (
    id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    token_hash bytea NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone
);
CREATE TABLE public.application_rates (
    app_id uuid NOT NULL,
    booked_until timestamp with time zone NOT NULL
);
CREATE TABLE public.applications (
    id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    kind text NOT NULL,
    uid text,
    name text NOT NULL,
    throttle_rate integer DEFAULT 0 NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    contact_emails text[],
    erased_before uuid DEFAULT '00000000-0000-0000-0000-000000000000'::uuid NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);
CREATE TABLE public.arrivals (
    id uuid NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    endpoint_ids uuid[] NOT NULL,
    due_from timestamp with time zone NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
ALTER TABLE ONLY public.arrivals ALTER COLUMN endpoint_ids SET STORAGE EXTERNAL;
CREATE TABLE public.attempts (
    message_id uuid NOT NULL,
    id uuid NOT NULL,
    endpoint_id uuid NOT NULL,
    duration_ms integer NOT NULL,
    status_code smallint NOT NULL,
    status_class smallint NOT NULL,
    manual boolean NOT NULL,
    url text NOT NULL,
    failure text NOT NULL,
    cause text NOT NULL,
    response bytea
)
PARTITION BY RANGE (message_id);
ALTER TABLE ONLY public.attempts ALTER COLUMN response SET COMPRESSION lz4;
CREATE TABLE public.attempts_20270101 (
    message_id uuid NOT NULL,
    id uuid NOT NULL,
    endpoint_id uuid NOT NULL,
    duration_ms integer NOT NULL,
    status_code smallint NOT NULL,
    status_class smallint NOT NULL,
    manual boolean NOT NULL,
    url text NOT NULL,
    failure text NOT NULL,
    cause text NOT NULL,
    response bytea
);
ALTER TABLE ONLY public.attempts_20270101 ALTER COLUMN response SET COMPRESSION lz4;
CREATE TABLE public.attempts_20270102 (
    message_id uuid NOT NULL,
    id uuid NOT NULL,
    endpoint_id uuid NOT NULL,
    duration_ms integer NOT NULL,
    status_code smallint NOT NULL,
    status_class smallint NOT NULL,
    manual boolean NOT NULL,
    url text NOT NULL,
    failure text NOT NULL,
    cause text NOT NULL,
    response bytea
);
ALTER TABLE ONLY public.attempts_20270102 ALTER COLUMN response SET COMPRESSION lz4;
CREATE TABLE public.attempts_20270103 (
    message_id uuid NOT NULL,
    id uuid NOT NULL,
    endpoint_id uuid NOT NULL,
    duration_ms integer NOT NULL,
    status_code smallint NOT NULL,
    status_class smallint NOT NULL,
    manual boolean NOT NULL,
    url text NOT NULL,
    failure text NOT NULL,
    cause text NOT NULL,
    response bytea
);
ALTER TABLE ONLY public.attempts_20270103 ALTER COLUMN response SET COMPRESSION lz4;
CREATE TABLE public.attempts_20270104 (
    message_id uuid NOT NULL,
    id uuid NOT NULL,
    endpoint_id uuid NOT NULL,
    duration_ms integer NOT NULL,
    status_code smallint NOT NULL,
    status_class smallint NOT NULL,
    manual boolean NOT NULL,
    url text NOT NULL,
    failure text NOT NULL,
    cause text NOT NULL,
    response bytea
);
ALTER TABLE ONLY public.attempts_20270104 ALTER COLUMN response SET COMPRESSION lz4;
CREATE TABLE public.attempts_20270105 (
    message_id uuid NOT NULL,
    id uuid NOT NULL,
    endpoint_id uuid NOT NULL,
    duration_ms integer NOT NULL,
    status_code smallint NOT NULL,
    status_class smallint NOT NULL,
    manual boolean NOT NULL,
    url text NOT NULL,
    failure text NOT NULL,
    cause text NOT NULL,
    response bytea
);
ALTER TABLE ONLY public.attempts_20270105 ALTER COLUMN response SET COMPRESSION lz4;
CREATE TABLE public.audit_log (
    tenant_id uuid NOT NULL,
    id uuid NOT NULL,
    actor_kind text NOT NULL,
    actor_id text NOT NULL,
    actor_name text NOT NULL,
    action text NOT NULL,
    app text NOT NULL,
    target text NOT NULL
);
CREATE TABLE public.brandings (
    tenant_id uuid NOT NULL,
    display_name text NOT NULL,
    color text NOT NULL,
    logo_type text NOT NULL,
    logo bytea,
    logo_version text GENERATED ALWAYS AS ("left"(encode(sha256(logo), 'hex'::text), 16)) STORED,
    embed_origins text[]
);
CREATE TABLE public.console_links (
    id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    token_hash bytea NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone
);
CREATE SEQUENCE public.delivery_order
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.endpoint_hours (
    endpoint_id uuid NOT NULL,
    hour timestamp with time zone NOT NULL,
    pending bigint NOT NULL,
    sending bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    canceled bigint NOT NULL,
    attempts_succeeded bigint NOT NULL,
    attempts_failed bigint NOT NULL,
    duration_ms bigint NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.endpoints (
    id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    uid text,
    url text NOT NULL,
    description text DEFAULT ''::text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    contact_emails text[],
    credentials bytea,
    event_types text[],
    channels text[],
    filter text DEFAULT ''::text NOT NULL,
    format text NOT NULL,
    ordering text NOT NULL,
    throttle_rate integer DEFAULT 0 NOT NULL,
    max_concurrency integer DEFAULT 0 NOT NULL,
    paused_at timestamp with time zone,
    paused_until timestamp with time zone,
    paused_before interval DEFAULT '00:00:00'::interval NOT NULL,
    disabled_reason text DEFAULT ''::text NOT NULL,
    disabled_at timestamp with time zone,
    verified_at timestamp with time zone,
    health_epoch integer DEFAULT 0 NOT NULL,
    failing_since timestamp with time zone,
    last_failure_at timestamp with time zone,
    loss_noticed_at timestamp with time zone,
    warned boolean DEFAULT false NOT NULL,
    down boolean DEFAULT false NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);
CREATE TABLE public.erasures (
    app_id uuid NOT NULL,
    newest uuid NOT NULL
);
CREATE TABLE public.event_ids (
    app_id uuid NOT NULL,
    event_id text NOT NULL COLLATE pg_catalog."C",
    message_id uuid NOT NULL
);
CREATE TABLE public.event_types (
    tenant_id uuid NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    description text NOT NULL,
    archived boolean DEFAULT false NOT NULL,
    deprecated boolean DEFAULT false NOT NULL,
    schemas bytea,
    feature_flags text[],
    group_name text DEFAULT ''::text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.idempotency_keys (
    key uuid NOT NULL,
    request_hash uuid NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    message_id uuid,
    reply bytea,
    tenant_id uuid
);
CREATE TABLE public.lanes (
    endpoint_id uuid NOT NULL,
    worker_id uuid,
    due_from timestamp with time zone,
    wake_at timestamp with time zone
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
CREATE TABLE public.messages (
    app_id uuid NOT NULL,
    id uuid NOT NULL,
    test boolean NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C",
    event_id text,
    content_type text,
    ordering_key text,
    trace_parent text,
    channels text[],
    tags text[],
    deliver_at timestamp with time zone,
    expires_at timestamp with time zone,
    unpacked_size integer,
    payload bytea
)
PARTITION BY RANGE (id);
ALTER TABLE ONLY public.messages ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.messages_20270101 (
    app_id uuid NOT NULL,
    id uuid NOT NULL,
    test boolean NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C",
    event_id text,
    content_type text,
    ordering_key text,
    trace_parent text,
    channels text[],
    tags text[],
    deliver_at timestamp with time zone,
    expires_at timestamp with time zone,
    unpacked_size integer,
    payload bytea
);
ALTER TABLE ONLY public.messages_20270101 ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.messages_20270102 (
    app_id uuid NOT NULL,
    id uuid NOT NULL,
    test boolean NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C",
    event_id text,
    content_type text,
    ordering_key text,
    trace_parent text,
    channels text[],
    tags text[],
    deliver_at timestamp with time zone,
    expires_at timestamp with time zone,
    unpacked_size integer,
    payload bytea
);
ALTER TABLE ONLY public.messages_20270102 ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.messages_20270103 (
    app_id uuid NOT NULL,
    id uuid NOT NULL,
    test boolean NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C",
    event_id text,
    content_type text,
    ordering_key text,
    trace_parent text,
    channels text[],
    tags text[],
    deliver_at timestamp with time zone,
    expires_at timestamp with time zone,
    unpacked_size integer,
    payload bytea
);
ALTER TABLE ONLY public.messages_20270103 ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.messages_20270104 (
    app_id uuid NOT NULL,
    id uuid NOT NULL,
    test boolean NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C",
    event_id text,
    content_type text,
    ordering_key text,
    trace_parent text,
    channels text[],
    tags text[],
    deliver_at timestamp with time zone,
    expires_at timestamp with time zone,
    unpacked_size integer,
    payload bytea
);
ALTER TABLE ONLY public.messages_20270104 ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.messages_20270105 (
    app_id uuid NOT NULL,
    id uuid NOT NULL,
    test boolean NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C",
    event_id text,
    content_type text,
    ordering_key text,
    trace_parent text,
    channels text[],
    tags text[],
    deliver_at timestamp with time zone,
    expires_at timestamp with time zone,
    unpacked_size integer,
    payload bytea
);
ALTER TABLE ONLY public.messages_20270105 ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.outcomes (
    endpoint_id uuid NOT NULL,
    message_id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    reason text NOT NULL
)
PARTITION BY RANGE (message_id);
CREATE TABLE public.outcomes_20270101 (
    endpoint_id uuid NOT NULL,
    message_id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.outcomes_20270102 (
    endpoint_id uuid NOT NULL,
    message_id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.outcomes_20270103 (
    endpoint_id uuid NOT NULL,
    message_id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.outcomes_20270104 (
    endpoint_id uuid NOT NULL,
    message_id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.outcomes_20270105 (
    endpoint_id uuid NOT NULL,
    message_id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.partitions (
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL
);
CREATE TABLE public.pending (
    endpoint_id uuid NOT NULL,
    message_id uuid NOT NULL,
    copy bigint DEFAULT 0 NOT NULL,
    seq bigint DEFAULT nextval('public.delivery_order'::regclass) NOT NULL,
    due_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone NOT NULL,
    size integer NOT NULL,
    track smallint NOT NULL,
    attempts smallint DEFAULT 0 NOT NULL,
    manual boolean DEFAULT false NOT NULL,
    not_before timestamp with time zone,
    order_key text COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='20000', vacuum_truncate='false');
CREATE TABLE public.portal_tokens (
    id uuid NOT NULL,
    app_id uuid NOT NULL,
    session_id text NOT NULL,
    capabilities text[],
    read_only boolean NOT NULL,
    feature_flags text[],
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.schema_version (
    version integer,
    minimum integer
);
CREATE TABLE public.secret_keys (
    id bytea NOT NULL,
    retired_by uuid
);
CREATE TABLE public.signing_keys (
    id uuid NOT NULL,
    secret bytea NOT NULL
);
CREATE TABLE public.sources (
    app_id uuid NOT NULL,
    config bytea NOT NULL,
    accepted bigint DEFAULT 0 NOT NULL,
    repeated bigint DEFAULT 0 NOT NULL,
    rejected bigint DEFAULT 0 NOT NULL,
    too_large bigint DEFAULT 0 NOT NULL,
    last_accepted_at timestamp with time zone,
    last_rejected_at timestamp with time zone,
    last_rejection text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.tallies (
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    changes bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
ALTER TABLE ONLY public.tallies ALTER COLUMN changes SET STORAGE EXTERNAL;
CREATE TABLE public.tasks (
    id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    kind text NOT NULL,
    status text DEFAULT 'running'::text NOT NULL,
    state jsonb NOT NULL,
    count bigint DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.tenant_hours (
    tenant_id uuid NOT NULL,
    hour timestamp with time zone NOT NULL,
    pending bigint NOT NULL,
    sending bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    canceled bigint NOT NULL,
    attempts_succeeded bigint NOT NULL,
    attempts_failed bigint NOT NULL,
    duration_ms bigint NOT NULL,
    messages bigint NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.tenants (
    id uuid NOT NULL,
    name text NOT NULL,
    environment text NOT NULL,
    suspended boolean DEFAULT false NOT NULL,
    retry_schedule interval[],
    request_timeout interval,
    retention_days integer,
    svix_headers boolean DEFAULT false NOT NULL,
    validate_payloads boolean DEFAULT false NOT NULL,
    requests_per_second integer DEFAULT 0 NOT NULL,
    max_endpoints integer DEFAULT 0 NOT NULL,
    max_backlog bigint DEFAULT 0 NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);
CREATE TABLE public.workers (
    id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    term bigint DEFAULT 0 NOT NULL,
    lanes integer DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270101 FOR VALUES FROM ('0663f6d2-3420-0000-0000-000000000000') TO ('06640af0-0b80-0000-0000-000000000000');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270102 FOR VALUES FROM ('06640af0-0b80-0000-0000-000000000000') TO ('06641f0d-e2e0-0000-0000-000000000000');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270103 FOR VALUES FROM ('06641f0d-e2e0-0000-0000-000000000000') TO ('0664332b-ba40-0000-0000-000000000000');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270104 FOR VALUES FROM ('0664332b-ba40-0000-0000-000000000000') TO ('06644749-91a0-0000-0000-000000000000');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270105 FOR VALUES FROM ('06644749-91a0-0000-0000-000000000000') TO ('06645b67-6900-0000-0000-000000000000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270101 FOR VALUES FROM ('0663f6d2-3420-0000-0000-000000000000') TO ('06640af0-0b80-0000-0000-000000000000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270102 FOR VALUES FROM ('06640af0-0b80-0000-0000-000000000000') TO ('06641f0d-e2e0-0000-0000-000000000000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270103 FOR VALUES FROM ('06641f0d-e2e0-0000-0000-000000000000') TO ('0664332b-ba40-0000-0000-000000000000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270104 FOR VALUES FROM ('0664332b-ba40-0000-0000-000000000000') TO ('06644749-91a0-0000-0000-000000000000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270105 FOR VALUES FROM ('06644749-91a0-0000-0000-000000000000') TO ('06645b67-6900-0000-0000-000000000000');
ALTER TABLE ONLY public.outcomes ATTACH PARTITION public.outcomes_20270101 FOR VALUES FROM ('0663f6d2-3420-0000-0000-000000000000') TO ('06640af0-0b80-0000-0000-000000000000');
ALTER TABLE ONLY public.outcomes ATTACH PARTITION public.outcomes_20270102 FOR VALUES FROM ('06640af0-0b80-0000-0000-000000000000') TO ('06641f0d-e2e0-0000-0000-000000000000');
ALTER TABLE ONLY public.outcomes ATTACH PARTITION public.outcomes_20270103 FOR VALUES FROM ('06641f0d-e2e0-0000-0000-000000000000') TO ('0664332b-ba40-0000-0000-000000000000');
ALTER TABLE ONLY public.outcomes ATTACH PARTITION public.outcomes_20270104 FOR VALUES FROM ('0664332b-ba40-0000-0000-000000000000') TO ('06644749-91a0-0000-0000-000000000000');
ALTER TABLE ONLY public.outcomes ATTACH PARTITION public.outcomes_20270105 FOR VALUES FROM ('06644749-91a0-0000-0000-000000000000') TO ('06645b67-6900-0000-0000-000000000000');
INSERT INTO public.api_keys VALUES ('06641a60-e59d-616b-fe24-d99ca7203474', '06641a60-e593-fde3-9c4c-130b90999231', 'first', 'full', '\x79e22a4ea4f56d4d78a090e65864daee080795c35ecc7a2e2e3e9558e7a574bb', NULL, NULL);
INSERT INTO public.api_keys VALUES ('06641a60-e624-c022-a5a3-61856104c50a', '06641a60-e593-fde3-9c4c-130b90999231', 'Reader', 'read-only', '\x14e4e7d1f492dec7f10ba258e53b1e29aab9353693688d6a44b111dcfa9397d6', NULL, NULL);
INSERT INTO public.api_keys VALUES ('06641a60-e62a-7804-450c-899eaa3b1b9b', '06641a60-e593-fde3-9c4c-130b90999231', 'Leaked', 'full', '\x3a7dda5c2a694b1b867a957301f089df7bad7719ee48f72b9b4cfc085bc9ceb0', NULL, '2027-01-02 18:25:17.889163+00');
INSERT INTO public.applications VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e593-fde3-9c4c-130b90999231', 'operational', NULL, 'Operational events', 0, '{}', NULL, '00000000-0000-0000-0000-000000000000', 0, '2027-01-02 18:25:17.850013+00', NULL);
INSERT INTO public.applications VALUES ('06641a60-e5b5-8bd6-98c7-e9d203186597', '06641a60-e593-fde3-9c4c-130b90999231', 'customer', 'customer', 'Customer', 0, '{"plan": "gold"}', NULL, '00000000-0000-0000-0000-000000000000', 2, '2027-01-02 18:25:17.85691+00', NULL);
INSERT INTO public.applications VALUES ('06641a60-e67f-2261-ad87-6caf4b0468a1', '06641a60-e593-fde3-9c4c-130b90999231', 'source', NULL, 'Provider', 0, '{}', NULL, '00000000-0000-0000-0000-000000000000', 1, '2027-01-02 18:25:17.90951+00', NULL);
INSERT INTO public.applications VALUES ('06641a60-e649-e7fb-8c47-634d3b245ca3', '06641a60-e593-fde3-9c4c-130b90999231', 'customer', 'other', 'Customer', 0, '{}', NULL, '00000000-0000-0000-0000-000000000000', 2, '2027-01-02 18:25:17.896005+00', NULL);
INSERT INTO public.arrivals VALUES ('06641a60-e9b6-e2c2-4cfe-9570492b4d86', '2027-01-02 18:25:18.120925+00', '{06641a60-e64e-d8ae-6db8-925fa918b4d6}', '1970-01-01 00:00:00+00');
INSERT INTO public.arrivals VALUES ('06641a60-e9e0-0051-f459-2cd78756f1b1', '2027-01-02 18:25:18.132164+00', '{06641a60-e669-8808-ebd8-c39969a90198}', '2027-01-02 18:25:18.130968+00');
INSERT INTO public.attempts_20270102 VALUES ('06641a60-e691-915b-14a8-2b35ccd48fb6', '06641a60-e6b6-db28-a711-4e1ffe1016f3', '06641a60-e687-758f-a6f6-12e5b079aee8', 0, 200, 2, false, 'http://127.0.0.1:43863/forwarded', '', '', '\x');
INSERT INTO public.attempts_20270102 VALUES ('06641a60-e69c-9846-9d3c-7e6b5899103c', '06641a60-e6b9-925b-9a76-e9b7acc1765a', '06641a60-e669-8808-ebd8-c39969a90198', 0, 200, 2, false, 'http://user:xxxxx@127.0.0.1:43863/hook', '', '', '\x');
INSERT INTO public.attempts_20270102 VALUES ('06641a60-e6da-c077-cd6e-ca6744da7142', '06641a60-e6e2-c152-38a2-854a95f14c32', '06641a60-e669-8808-ebd8-c39969a90198', 0, 500, 5, false, 'http://user:xxxxx@127.0.0.1:43863/hook', 'status', 'The endpoint answered 500 Internal Server Error.', '\x');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e59b-ccdf-bb0f-9650ad7af9dc', 'operator', '', '', 'tenant.created', '', 'tnt_0sj1mr75jfyy772c2c5s16cj64');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e5a0-807c-138a-8f6b1d1c6e71', 'operator', '', '', 'api_key.created', '', 'key_0sj1mr75kngpqzh4v6eae81meg');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e5b8-8db2-575e-cad43641fbc7', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'application.created', 'app_0sj1mr75pp5xd667x7906635jw', 'app_0sj1mr75pp5xd667x7906635jw');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e627-ef14-b863-d5f579789aad', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'api_key.created', '', 'key_0sj1mr764k0259d3c62p216518');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e62c-5a45-d98b-e82ea4f45d3f', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'api_key.created', '', 'key_0sj1mr7659w08h8ch6famervkc');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e630-6c39-3356-77732049cc71', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'api_key.revoked', '', 'key_0sj1mr7659w08h8ch6famervkc');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e638-f951-390f-f5c7bda165ad', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'portal_token.created', 'app_0sj1mr75pp5xd667x7906635jw', 'ptk_0sj1mr766vrx98dk9v5csq01jg');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e63c-82be-0916-bcda76b24afb', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'console_link.created', '', 'lnk_0sj1mr7678a6tymw3b9bhpwg1c');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e643-8229-bca9-718d1c4fe5de', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'event_type.created', '', 'invoice.paid');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e647-8e7f-14fd-c9ddb18ccfe0', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'settings.updated', '', 'tnt_0sj1mr75jfyy772c2c5s16cj64');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e64a-c996-585b-6d8bd9e8d4cc', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'application.created', 'app_0sj1mr7697kzq327cd6kp92wmc', 'app_0sj1mr7697kzq327cd6kp92wmc');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e655-8d29-a9e5-14de0d1521a6', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'endpoint.created', 'app_0sj1mr7697kzq327cd6kp92wmc', 'ep_0sj1mr769vcawvdrj9ftj65mtr');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e670-cb4a-7c09-d026397b087d', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'endpoint.created', 'app_0sj1mr75pp5xd667x7906635jw', 'ep_0sj1mr76d640htyrrecpka81k0');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e679-db41-06c9-6ff0a6a36430', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'endpoint.secret.rotated', 'app_0sj1mr75pp5xd667x7906635jw', 'ep_0sj1mr76d640htyrrecpka81k0');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e682-5cc8-45d6-312b743dc845', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'source.created', 'src_0sj1mr76fwh63bc7djqmp138m4', 'src_0sj1mr76fwh63bc7djqmp138m4');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e68c-2037-41ed-7850919d47ce', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'endpoint.created', 'src_0sj1mr76fwh63bc7djqmp138m4', 'ep_0sj1mr76gxtrz9qp2bjv0ydex0');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e9b9-12ab-05cc-c25f43449af7', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'endpoint.updated', 'app_0sj1mr7697kzq327cd6kp92wmc', 'ep_0sj1mr769vcawvdrj9ftj65mtr');
INSERT INTO public.audit_log VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e9c5-e461-a837-8adfdc356722', 'api-key', 'key_0sj1mr75kngpqzh4v6eae81meg', 'first', 'endpoint.recovered', 'app_0sj1mr7697kzq327cd6kp92wmc', 'ep_0sj1mr769vcawvdrj9ftj65mtr');
INSERT INTO public.console_links VALUES ('06641a60-e63a-146d-7a9c-1ad2b8db900b', '06641a60-e593-fde3-9c4c-130b90999231', 'Support', 'viewer', '\x9edefb6b43370c9abd11467cb2b44f91d09ada486bfc1d851b4ac910f0439323', NULL, NULL);
INSERT INTO public.endpoint_hours VALUES ('06641a60-e64e-d8ae-6db8-925fa918b4d6', '2027-01-02 18:00:00+00', 0, 0, 0, 1, 0, 0, 0, 0);
INSERT INTO public.endpoint_hours VALUES ('06641a60-e687-758f-a6f6-12e5b079aee8', '2027-01-02 18:00:00+00', 0, 0, 1, 0, 0, 1, 0, 0);
INSERT INTO public.endpoint_hours VALUES ('06641a60-e669-8808-ebd8-c39969a90198', '2027-01-02 18:00:00+00', 0, 0, 1, 0, 0, 1, 0, 0);
INSERT INTO public.endpoints VALUES ('06641a60-e687-758f-a6f6-12e5b079aee8', '06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e67f-2261-ad87-6caf4b0468a1', NULL, 'http://127.0.0.1:43863/forwarded', '', '{}', NULL, '\xd9349255304e3d7ba158a2f7bc3819fcfdea02ce2a974b660e4941d3df0ace51d04be2bdcc9106dfae4e6f93fde05eb33a3114334365d251ab6f411adb1e25f372f1d2336806f10047ea9d8b66ae438b735e2bf29514d5321ea0fbc279', NULL, NULL, '', 'raw', 'none', 0, 0, NULL, NULL, '00:00:00', '', NULL, NULL, 1, NULL, NULL, NULL, false, false, '2027-01-02 18:25:17.911925+00', NULL);
INSERT INTO public.endpoints VALUES ('06641a60-e669-8808-ebd8-c39969a90198', '06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e5b5-8bd6-98c7-e9d203186597', NULL, 'http://user:xxxxx@127.0.0.1:43863/hook', '', '{}', NULL, '\xd9349255304e3d7b056772d221114dd1e28f85c6b11b73e5ff5e4ea3734cabf6ea6b213703180fde742118bd13480edec233c73308dcf10e14b43517fe8d7ea476ab588f160e2199dd1c1677f7d959909e793bc74606067477e3285b90d699754cf9e4d04e8ebc87ab2db65044f67b27ed2542d17d5dcf6019368e8f66430d8a83088a0fdcaecbe90ea5c270dc4e5d15b8de41600714724346a7e2abbf23637b6ccf37c06bd0920c23c6b505626ce9c0793340a7be3fb74b9d51788fa4f03822b58c1fd880697df843714653950964b5c7f29aed52b6833114b68998c526b446e64c5a3e1111d616baa9687d8ab2f2264c89d7fcc347090bd5b40a352fc5c56691df76c553942fb88b46095c3c4ee4f9a049d9809e6101635155ea35f8f537a5478111185e4868bf73f3252dffe3bfbed54bb48105f9ab92b275e23e2f728278a5cdb92c', '{invoice.paid}', '{eu}', 'has(payload.z)', 'raw', 'key', 0, 0, NULL, NULL, '00:00:00', '', NULL, NULL, 1, '2027-01-02 18:25:17.935527+00', '2027-01-02 18:25:17.935527+00', NULL, false, false, '2027-01-02 18:25:17.907123+00', NULL);
INSERT INTO public.endpoints VALUES ('06641a60-e64e-d8ae-6db8-925fa918b4d6', '06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e649-e7fb-8c47-634d3b245ca3', NULL, 'http://127.0.0.1:43863/dead', '', '{}', NULL, '\xd9349255304e3d7bd715802ccee6765b512207c328805ad39eb21899eacf3349311e9332dcc31179e30d2c20277456f6d04c42add59cb3706293929656065d1e5ab2b99b3b935a67825c9dc51a35e3539902794e85d094be657019087a', NULL, NULL, '', 'raw', 'none', 0, 0, NULL, NULL, '00:00:00', '', NULL, NULL, 2, NULL, NULL, NULL, false, false, '2027-01-02 18:25:18.118932+00', NULL);
INSERT INTO public.event_ids VALUES ('06641a60-e67f-2261-ad87-6caf4b0468a1', 'first', '06641a60-e691-915b-14a8-2b35ccd48fb6');
INSERT INTO public.event_ids VALUES ('06641a60-e5b5-8bd6-98c7-e9d203186597', 'first', '06641a60-e69c-9846-9d3c-7e6b5899103c');
INSERT INTO public.event_types VALUES ('06641a60-e593-fde3-9c4c-130b90999231', 'invoice.paid', 'Paid', false, false, '\x7b2231223a7b227265717569726564223a5b227a225d7d7d', NULL, '', '2027-01-02 18:25:17.893064+00', '2027-01-02 18:25:17.893064+00');
INSERT INTO public.idempotency_keys VALUES ('515bdc83-6bf6-1c21-e7e5-d55570d6120e', 'bbee442a-b742-f145-0000-00000000003f', '2027-01-02 18:25:17.85691+00', NULL, '\xd9349255304e3d7ba9d182147c23fab80ae3d75fe58d9c4dff981566c16bb0dd3c1f289f02cea38986fd8fd1d612ce8e2d9ccba917c80c3cf50f9d7db51860daaf0436401d7ae646c92968e69fb361372c4e92f21324d928e17ecaf041a74be7122e0a9f8e1c5151110449e83987fe74f4bf4bba150e9117ebcb142d5a7866f25025930f004e3c676e6ea646b31df3b5355ffe4da1c46057e17a525ac383fb05da941a93ab6beb6d11ab54e47649f4809c45a8863076111b0230eb95ef16b620189a4e3bd01eb94eb25756750670933fb513d2dd636fe64632a7ae1b3283', '06641a60-e593-fde3-9c4c-130b90999231');
INSERT INTO public.idempotency_keys VALUES ('a51dcc41-019f-34fb-8f40-91c677b96705', 'd01c3d4b-2bb9-b830-0000-000000000098', '2027-01-02 18:25:17.917544+00', '06641a60-e69c-9846-9d3c-7e6b5899103c', NULL, NULL);
INSERT INTO public.lanes VALUES ('06641a60-e669-8808-ebd8-c39969a90198', NULL, '1970-01-01 00:00:00+00', '2027-01-02 18:25:17.942043+00');
INSERT INTO public.messages_20270102 VALUES ('06641a60-e649-e7fb-8c47-634d3b245ca3', '06641a60-e65f-035f-e1ff-ae07d70fb08e', false, 'invoice.paid', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '\x7b227a223a307d');
INSERT INTO public.messages_20270102 VALUES ('06641a60-e67f-2261-ad87-6caf4b0468a1', '06641a60-e691-915b-14a8-2b35ccd48fb6', false, 'push', 'first', 'application/json', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '\x7b227a223a312e302c202261223a223ce282b9263e222c22626967223a393030373139393235343734303939337d');
INSERT INTO public.messages_20270102 VALUES ('06641a60-e5b5-8bd6-98c7-e9d203186597', '06641a60-e69c-9846-9d3c-7e6b5899103c', false, 'invoice.paid', 'first', NULL, 'k', NULL, '{eu}', '{a}', NULL, NULL, NULL, '\x7b227a223a312e302c202261223a223ce282b9263e222c22626967223a393030373139393235343734303939337d');
INSERT INTO public.messages_20270102 VALUES ('06641a60-e5b5-8bd6-98c7-e9d203186597', '06641a60-e6da-c077-cd6e-ca6744da7142', false, 'invoice.paid', NULL, NULL, 'k', NULL, '{eu}', NULL, NULL, NULL, NULL, '\x7b227a223a312e302c202261223a223ce282b9263e222c22626967223a393030373139393235343734303939337d');
INSERT INTO public.messages_20270102 VALUES ('06641a60-e5b5-8bd6-98c7-e9d203186597', '06641a60-e9d9-c57c-f821-972a0c626f55', false, 'invoice.paid', NULL, NULL, 'k', NULL, '{eu}', NULL, NULL, NULL, NULL, '\x7b227a223a312e302c202261223a223ce282b9263e222c22626967223a393030373139393235343734303939337d');
INSERT INTO public.outcomes_20270102 VALUES ('06641a60-e64e-d8ae-6db8-925fa918b4d6', '06641a60-e65f-035f-e1ff-ae07d70fb08e', '06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e649-e7fb-8c47-634d3b245ca3', '2027-01-02 18:25:17.901966+00', 2, 'endpoint_disabled');
INSERT INTO public.outcomes_20270102 VALUES ('06641a60-e687-758f-a6f6-12e5b079aee8', '06641a60-e691-915b-14a8-2b35ccd48fb6', '06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e67f-2261-ad87-6caf4b0468a1', '2027-01-02 18:25:17.926251+00', 0, '');
INSERT INTO public.outcomes_20270102 VALUES ('06641a60-e669-8808-ebd8-c39969a90198', '06641a60-e69c-9846-9d3c-7e6b5899103c', '06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e5b5-8bd6-98c7-e9d203186597', '2027-01-02 18:25:17.926251+00', 0, '');
INSERT INTO public.partitions VALUES ('2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00');
INSERT INTO public.partitions VALUES ('2027-01-02 00:00:00+00', '2027-01-03 00:00:00+00');
INSERT INTO public.partitions VALUES ('2027-01-03 00:00:00+00', '2027-01-04 00:00:00+00');
INSERT INTO public.partitions VALUES ('2027-01-04 00:00:00+00', '2027-01-05 00:00:00+00');
INSERT INTO public.partitions VALUES ('2027-01-05 00:00:00+00', '2027-01-06 00:00:00+00');
INSERT INTO public.pending VALUES ('06641a60-e669-8808-ebd8-c39969a90198', '06641a60-e6da-c077-cd6e-ca6744da7142', 0, 3, '2027-01-02 18:25:22.72422+00', '2027-01-02 18:25:17.933366+00', 46, 1, 1, false, NULL, 'k');
INSERT INTO public.pending VALUES ('06641a60-e669-8808-ebd8-c39969a90198', '06641a60-e9d9-c57c-f821-972a0c626f55', 0, 4, '2027-01-02 18:25:18.130968+00', '2027-01-02 18:25:18.130968+00', 46, 0, 0, false, NULL, 'k');
INSERT INTO public.portal_tokens VALUES ('06641a60-e636-f1d4-a1b3-4ecaccdc0194', '06641a60-e5b5-8bd6-98c7-e9d203186597', '', '{}', false, NULL, '2027-01-09 18:25:17.891313+00');
INSERT INTO public.schema_version VALUES (3, 0);
INSERT INTO public.secret_keys VALUES ('\xd9349255304e3d7b', NULL);
INSERT INTO public.signing_keys VALUES ('706f7274-616c-2074-6f6b-656e206b6579', '\xd9349255304e3d7bae1d3268c3abd27a6af2d4515e0245d2407c80a6e05d56e73fd46a4083e6c4b9f1ea016d98f1850f498eafdc6aa5f8288df6bcf0759958c919d3908c');
INSERT INTO public.sources VALUES ('06641a60-e67f-2261-ad87-6caf4b0468a1', '\xd9349255304e3d7b9ef6e2502b7d49a03a99f0c089a75d258fba65a2e0f2ae79d9bfd041ad24e78a108e39f8ed8ef7f18324335b92d5dd4b3c7fe35149aa71b93f7008237a9865f852c3d5badf457955b81f489de444a4a2a01cfeae928e23994f8c4681935c44f2fdc7df15d2e23a6f54d28a123fafc2cf633591070d3e3f790c9d3d805d277b5c34bb', 1, 0, 0, 0, '2027-01-02 18:25:17.915673+00', NULL, '');
INSERT INTO public.tallies VALUES ('2027-01-02 18:25:17.934074+00', '\x06641a60e593fde39c4c130b9099923100000000000000000000000000000000e4ff3c00000000000000000206641a60e593fde39c4c130b9099923106641a60e6698808ebd8c39969a90198e4ff3c000200000000000000');
INSERT INTO public.tallies VALUES ('2027-01-02 18:25:17.937484+00', '\x06641a60e593fde39c4c130b9099923106641a60e6698808ebd8c39969a90198e4ff3c000100020000020000');
INSERT INTO public.tallies VALUES ('2027-01-02 18:25:18.13213+00', '\x06641a60e593fde39c4c130b9099923100000000000000000000000000000000e4ff3c00000000000000000206641a60e593fde39c4c130b9099923106641a60e6698808ebd8c39969a90198e4ff3c000200000000000000');
INSERT INTO public.tasks VALUES ('06641a60-e9c4-491b-d583-834a34351469', '06641a60-e593-fde3-9c4c-130b90999231', '06641a60-e649-e7fb-8c47-634d3b245ca3', 'endpoint.recover', 'running', '{"Kind": "endpoint.recover", "Rest": {"From": "BmQaXVLYAwAAAAAAAAAAAA==", "Below": "BmQaYOZfBAAAAAAAAAAAAA=="}, "Filter": {"Tag": "", "Status": null, "Channel": "", "EventTypes": [], "StatusCodeClass": null}, "Endpoint": "BmQaYOZO2K5tuJJfqRi01g=="}', 0, 0, '2027-01-02 18:25:18.122038+00', '2027-01-02 18:25:18.122038+00');
INSERT INTO public.tenant_hours VALUES ('06641a60-e593-fde3-9c4c-130b90999231', '2027-01-02 18:00:00+00', 0, 0, 2, 1, 0, 2, 0, 0, 3);
INSERT INTO public.tenants VALUES ('06641a60-e593-fde3-9c4c-130b90999231', 'Test', 'production', false, NULL, NULL, NULL, true, true, 0, 0, 0, 2, '2027-01-02 18:25:17.895031+00', NULL);
SELECT pg_catalog.setval('public.delivery_order', 4, true);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.application_rates
    ADD CONSTRAINT application_rates_pkey PRIMARY KEY (app_id);
ALTER TABLE ONLY public.applications
    ADD CONSTRAINT applications_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.arrivals
    ADD CONSTRAINT arrivals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.attempts_20270101
    ADD CONSTRAINT attempts_20270101_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.attempts_20270102
    ADD CONSTRAINT attempts_20270102_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.attempts_20270103
    ADD CONSTRAINT attempts_20270103_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.attempts_20270104
    ADD CONSTRAINT attempts_20270104_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.attempts_20270105
    ADD CONSTRAINT attempts_20270105_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (tenant_id, id);
ALTER TABLE ONLY public.brandings
    ADD CONSTRAINT brandings_pkey PRIMARY KEY (tenant_id);
ALTER TABLE ONLY public.console_links
    ADD CONSTRAINT console_links_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.console_links
    ADD CONSTRAINT console_links_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.endpoint_hours
    ADD CONSTRAINT endpoint_hours_pkey PRIMARY KEY (endpoint_id, hour);
ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT endpoints_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (app_id);
ALTER TABLE ONLY public.event_ids
    ADD CONSTRAINT event_ids_pkey PRIMARY KEY (app_id, event_id);
ALTER TABLE ONLY public.event_types
    ADD CONSTRAINT event_types_pkey PRIMARY KEY (tenant_id, name);
ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (endpoint_id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.messages_20270101
    ADD CONSTRAINT messages_20270101_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.messages_20270102
    ADD CONSTRAINT messages_20270102_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.messages_20270103
    ADD CONSTRAINT messages_20270103_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.messages_20270104
    ADD CONSTRAINT messages_20270104_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.messages_20270105
    ADD CONSTRAINT messages_20270105_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.outcomes
    ADD CONSTRAINT outcomes_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.outcomes_20270101
    ADD CONSTRAINT outcomes_20270101_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.outcomes_20270102
    ADD CONSTRAINT outcomes_20270102_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.outcomes_20270103
    ADD CONSTRAINT outcomes_20270103_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.outcomes_20270104
    ADD CONSTRAINT outcomes_20270104_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.outcomes_20270105
    ADD CONSTRAINT outcomes_20270105_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.partitions
    ADD CONSTRAINT partitions_pkey PRIMARY KEY (starts_at);
ALTER TABLE ONLY public.pending
    ADD CONSTRAINT pending_pkey PRIMARY KEY (endpoint_id, message_id, copy);
ALTER TABLE ONLY public.portal_tokens
    ADD CONSTRAINT portal_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.secret_keys
    ADD CONSTRAINT secret_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.signing_keys
    ADD CONSTRAINT signing_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (app_id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tenant_hours
    ADD CONSTRAINT tenant_hours_pkey PRIMARY KEY (tenant_id, hour);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX api_keys_by_tenant ON public.api_keys USING btree (tenant_id, id);
CREATE INDEX applications_by_name ON public.applications USING btree (tenant_id, lower(name) COLLATE "C") WHERE ((kind <> 'operational'::text) AND (deleted_at IS NULL));
CREATE INDEX applications_by_tenant ON public.applications USING btree (tenant_id, kind, id) WHERE (tenant_id IS NOT NULL);
CREATE UNIQUE INDEX applications_uid ON public.applications USING btree (tenant_id, kind, uid) WHERE ((uid IS NOT NULL) AND (deleted_at IS NULL));
CREATE INDEX arrivals_by_age ON public.arrivals USING btree (created_at);
CREATE INDEX attempts_by_endpoint ON ONLY public.attempts USING btree (endpoint_id, status_class, id);
CREATE INDEX attempts_20270101_endpoint_id_status_class_id_idx ON public.attempts_20270101 USING btree (endpoint_id, status_class, id);
CREATE INDEX attempts_20270102_endpoint_id_status_class_id_idx ON public.attempts_20270102 USING btree (endpoint_id, status_class, id);
CREATE INDEX attempts_20270103_endpoint_id_status_class_id_idx ON public.attempts_20270103 USING btree (endpoint_id, status_class, id);
CREATE INDEX attempts_20270104_endpoint_id_status_class_id_idx ON public.attempts_20270104 USING btree (endpoint_id, status_class, id);
CREATE INDEX attempts_20270105_endpoint_id_status_class_id_idx ON public.attempts_20270105 USING btree (endpoint_id, status_class, id);
CREATE INDEX console_links_by_tenant ON public.console_links USING btree (tenant_id, id);
CREATE INDEX dead_letters_by_app ON ONLY public.outcomes USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX dead_letters_by_tenant ON ONLY public.outcomes USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX endpoints_by_address ON public.endpoints USING btree (tenant_id, "left"(lower(substr(url, (strpos(url, '//'::text) + 2))), 200) COLLATE "C") WHERE ((url <> ''::text) AND (deleted_at IS NULL));
CREATE INDEX endpoints_by_app ON public.endpoints USING btree (app_id, id) WHERE (app_id IS NOT NULL);
CREATE INDEX endpoints_by_tenant ON public.endpoints USING btree (tenant_id) WHERE (deleted_at IS NULL);
CREATE INDEX endpoints_by_uid ON public.endpoints USING btree (tenant_id, uid) WHERE ((uid IS NOT NULL) AND (url <> ''::text) AND (deleted_at IS NULL));
CREATE INDEX endpoints_deleted ON public.endpoints USING btree (tenant_id) WHERE (deleted_at IS NOT NULL);
CREATE INDEX endpoints_disabled ON public.endpoints USING btree (disabled_reason) WHERE ((disabled_reason <> ''::text) AND (deleted_at IS NULL));
CREATE INDEX endpoints_troubled ON public.endpoints USING btree (tenant_id, id) WHERE ((deleted_at IS NULL) AND ((disabled_reason = ANY (ARRAY['gone'::text, 'failing'::text])) OR ((disabled_reason = ''::text) AND (failing_since IS NOT NULL))));
CREATE UNIQUE INDEX endpoints_uid ON public.endpoints USING btree (app_id, uid) WHERE ((uid IS NOT NULL) AND (deleted_at IS NULL));
CREATE INDEX event_ids_by_age ON public.event_ids USING btree (message_id);
CREATE INDEX event_ids_by_name ON public.event_ids USING btree (event_id, app_id);
CREATE INDEX idempotency_keys_by_age ON public.idempotency_keys USING btree (created_at);
CREATE INDEX idempotency_keys_by_tenant ON public.idempotency_keys USING btree (tenant_id) WHERE (tenant_id IS NOT NULL);
CREATE INDEX lanes_by_worker ON public.lanes USING btree (worker_id, wake_at) WHERE (worker_id IS NOT NULL);
CREATE INDEX lanes_unheld ON public.lanes USING btree (wake_at) WHERE (worker_id IS NULL);
CREATE INDEX messages_by_type ON ONLY public.messages USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_20270101_app_id_event_type_id_idx ON public.messages_20270101 USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_expiring ON ONLY public.messages USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_20270101_expires_at_idx ON public.messages_20270101 USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_by_channel ON ONLY public.messages USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_20270101_expr_idx ON public.messages_20270101 USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_by_tag ON ONLY public.messages USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX messages_20270101_expr_idx1 ON public.messages_20270101 USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX messages_20270102_app_id_event_type_id_idx ON public.messages_20270102 USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_20270102_expires_at_idx ON public.messages_20270102 USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_20270102_expr_idx ON public.messages_20270102 USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_20270102_expr_idx1 ON public.messages_20270102 USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX messages_20270103_app_id_event_type_id_idx ON public.messages_20270103 USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_20270103_expires_at_idx ON public.messages_20270103 USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_20270103_expr_idx ON public.messages_20270103 USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_20270103_expr_idx1 ON public.messages_20270103 USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX messages_20270104_app_id_event_type_id_idx ON public.messages_20270104 USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_20270104_expires_at_idx ON public.messages_20270104 USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_20270104_expr_idx ON public.messages_20270104 USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_20270104_expr_idx1 ON public.messages_20270104 USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX messages_20270105_app_id_event_type_id_idx ON public.messages_20270105 USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_20270105_expires_at_idx ON public.messages_20270105 USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_20270105_expr_idx ON public.messages_20270105 USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_20270105_expr_idx1 ON public.messages_20270105 USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX outcomes_20270101_app_id_message_id_endpoint_id_idx ON public.outcomes_20270101 USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_unsuccessful ON ONLY public.outcomes USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270101_endpoint_id_status_message_id_idx ON public.outcomes_20270101 USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270101_tenant_id_message_id_endpoint_id_idx ON public.outcomes_20270101 USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270102_app_id_message_id_endpoint_id_idx ON public.outcomes_20270102 USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270102_endpoint_id_status_message_id_idx ON public.outcomes_20270102 USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270102_tenant_id_message_id_endpoint_id_idx ON public.outcomes_20270102 USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270103_app_id_message_id_endpoint_id_idx ON public.outcomes_20270103 USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270103_endpoint_id_status_message_id_idx ON public.outcomes_20270103 USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270103_tenant_id_message_id_endpoint_id_idx ON public.outcomes_20270103 USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270104_app_id_message_id_endpoint_id_idx ON public.outcomes_20270104 USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270104_endpoint_id_status_message_id_idx ON public.outcomes_20270104 USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270104_tenant_id_message_id_endpoint_id_idx ON public.outcomes_20270104 USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270105_app_id_message_id_endpoint_id_idx ON public.outcomes_20270105 USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270105_endpoint_id_status_message_id_idx ON public.outcomes_20270105 USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270105_tenant_id_message_id_endpoint_id_idx ON public.outcomes_20270105 USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX pending_by_due ON public.pending USING btree (endpoint_id, track, due_at, seq) WHERE (track IS NOT NULL);
CREATE INDEX pending_by_order ON public.pending USING btree (endpoint_id, order_key, seq) WHERE (order_key IS NOT NULL);
CREATE INDEX pending_retries ON public.pending USING btree (endpoint_id, copy, message_id) WHERE (attempts > 0);
CREATE INDEX portal_tokens_by_app ON public.portal_tokens USING btree (app_id);
CREATE INDEX portal_tokens_by_expiry ON public.portal_tokens USING btree (expires_at);
CREATE INDEX tallies_by_age ON public.tallies USING btree (created_at);
CREATE INDEX tasks_by_tenant ON public.tasks USING btree (tenant_id, id);
CREATE INDEX tasks_due ON public.tasks USING btree (due_at) WHERE (status = 'running'::text);
ALTER INDEX public.attempts_by_endpoint ATTACH PARTITION public.attempts_20270101_endpoint_id_status_class_id_idx;
ALTER INDEX public.attempts_pkey ATTACH PARTITION public.attempts_20270101_pkey;
ALTER INDEX public.attempts_by_endpoint ATTACH PARTITION public.attempts_20270102_endpoint_id_status_class_id_idx;
ALTER INDEX public.attempts_pkey ATTACH PARTITION public.attempts_20270102_pkey;
ALTER INDEX public.attempts_by_endpoint ATTACH PARTITION public.attempts_20270103_endpoint_id_status_class_id_idx;
ALTER INDEX public.attempts_pkey ATTACH PARTITION public.attempts_20270103_pkey;
ALTER INDEX public.attempts_by_endpoint ATTACH PARTITION public.attempts_20270104_endpoint_id_status_class_id_idx;
ALTER INDEX public.attempts_pkey ATTACH PARTITION public.attempts_20270104_pkey;
ALTER INDEX public.attempts_by_endpoint ATTACH PARTITION public.attempts_20270105_endpoint_id_status_class_id_idx;
ALTER INDEX public.attempts_pkey ATTACH PARTITION public.attempts_20270105_pkey;
ALTER INDEX public.messages_by_type ATTACH PARTITION public.messages_20270101_app_id_event_type_id_idx;
ALTER INDEX public.messages_expiring ATTACH PARTITION public.messages_20270101_expires_at_idx;
ALTER INDEX public.messages_by_channel ATTACH PARTITION public.messages_20270101_expr_idx;
ALTER INDEX public.messages_by_tag ATTACH PARTITION public.messages_20270101_expr_idx1;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270101_pkey;
ALTER INDEX public.messages_by_type ATTACH PARTITION public.messages_20270102_app_id_event_type_id_idx;
ALTER INDEX public.messages_expiring ATTACH PARTITION public.messages_20270102_expires_at_idx;
ALTER INDEX public.messages_by_channel ATTACH PARTITION public.messages_20270102_expr_idx;
ALTER INDEX public.messages_by_tag ATTACH PARTITION public.messages_20270102_expr_idx1;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270102_pkey;
ALTER INDEX public.messages_by_type ATTACH PARTITION public.messages_20270103_app_id_event_type_id_idx;
ALTER INDEX public.messages_expiring ATTACH PARTITION public.messages_20270103_expires_at_idx;
ALTER INDEX public.messages_by_channel ATTACH PARTITION public.messages_20270103_expr_idx;
ALTER INDEX public.messages_by_tag ATTACH PARTITION public.messages_20270103_expr_idx1;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270103_pkey;
ALTER INDEX public.messages_by_type ATTACH PARTITION public.messages_20270104_app_id_event_type_id_idx;
ALTER INDEX public.messages_expiring ATTACH PARTITION public.messages_20270104_expires_at_idx;
ALTER INDEX public.messages_by_channel ATTACH PARTITION public.messages_20270104_expr_idx;
ALTER INDEX public.messages_by_tag ATTACH PARTITION public.messages_20270104_expr_idx1;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270104_pkey;
ALTER INDEX public.messages_by_type ATTACH PARTITION public.messages_20270105_app_id_event_type_id_idx;
ALTER INDEX public.messages_expiring ATTACH PARTITION public.messages_20270105_expires_at_idx;
ALTER INDEX public.messages_by_channel ATTACH PARTITION public.messages_20270105_expr_idx;
ALTER INDEX public.messages_by_tag ATTACH PARTITION public.messages_20270105_expr_idx1;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270105_pkey;
ALTER INDEX public.dead_letters_by_app ATTACH PARTITION public.outcomes_20270101_app_id_message_id_endpoint_id_idx;
ALTER INDEX public.outcomes_unsuccessful ATTACH PARTITION public.outcomes_20270101_endpoint_id_status_message_id_idx;
ALTER INDEX public.outcomes_pkey ATTACH PARTITION public.outcomes_20270101_pkey;
ALTER INDEX public.dead_letters_by_tenant ATTACH PARTITION public.outcomes_20270101_tenant_id_message_id_endpoint_id_idx;
ALTER INDEX public.dead_letters_by_app ATTACH PARTITION public.outcomes_20270102_app_id_message_id_endpoint_id_idx;
ALTER INDEX public.outcomes_unsuccessful ATTACH PARTITION public.outcomes_20270102_endpoint_id_status_message_id_idx;
ALTER INDEX public.outcomes_pkey ATTACH PARTITION public.outcomes_20270102_pkey;
ALTER INDEX public.dead_letters_by_tenant ATTACH PARTITION public.outcomes_20270102_tenant_id_message_id_endpoint_id_idx;
ALTER INDEX public.dead_letters_by_app ATTACH PARTITION public.outcomes_20270103_app_id_message_id_endpoint_id_idx;
ALTER INDEX public.outcomes_unsuccessful ATTACH PARTITION public.outcomes_20270103_endpoint_id_status_message_id_idx;
ALTER INDEX public.outcomes_pkey ATTACH PARTITION public.outcomes_20270103_pkey;
ALTER INDEX public.dead_letters_by_tenant ATTACH PARTITION public.outcomes_20270103_tenant_id_message_id_endpoint_id_idx;
ALTER INDEX public.dead_letters_by_app ATTACH PARTITION public.outcomes_20270104_app_id_message_id_endpoint_id_idx;
ALTER INDEX public.outcomes_unsuccessful ATTACH PARTITION public.outcomes_20270104_endpoint_id_status_message_id_idx;
ALTER INDEX public.outcomes_pkey ATTACH PARTITION public.outcomes_20270104_pkey;
ALTER INDEX public.dead_letters_by_tenant ATTACH PARTITION public.outcomes_20270104_tenant_id_message_id_endpoint_id_idx;
ALTER INDEX public.dead_letters_by_app ATTACH PARTITION public.outcomes_20270105_app_id_message_id_endpoint_id_idx;
ALTER INDEX public.outcomes_unsuccessful ATTACH PARTITION public.outcomes_20270105_endpoint_id_status_message_id_idx;
ALTER INDEX public.outcomes_pkey ATTACH PARTITION public.outcomes_20270105_pkey;
ALTER INDEX public.dead_letters_by_tenant ATTACH PARTITION public.outcomes_20270105_tenant_id_message_id_endpoint_id_idx;
CREATE TRIGGER sealed AFTER INSERT OR UPDATE OF credentials ON public.endpoints FOR EACH ROW WHEN ((new.credentials IS NOT NULL)) EXECUTE FUNCTION public.note_secret_key('credentials');
CREATE TRIGGER sealed AFTER UPDATE OF reply ON public.idempotency_keys FOR EACH ROW WHEN ((new.reply IS NOT NULL)) EXECUTE FUNCTION public.note_secret_key('reply');
CREATE TRIGGER sealed AFTER INSERT OR UPDATE OF secret ON public.signing_keys FOR EACH ROW EXECUTE FUNCTION public.note_secret_key('secret');
CREATE TRIGGER sealed AFTER INSERT OR UPDATE OF config ON public.sources FOR EACH ROW EXECUTE FUNCTION public.note_secret_key('config');
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.applications
    ADD CONSTRAINT applications_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.brandings
    ADD CONSTRAINT brandings_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.console_links
    ADD CONSTRAINT console_links_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT endpoints_app_id_fkey FOREIGN KEY (app_id) REFERENCES public.applications(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_app_id_fkey FOREIGN KEY (app_id) REFERENCES public.applications(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.event_types
    ADD CONSTRAINT event_types_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.portal_tokens
    ADD CONSTRAINT portal_tokens_app_id_fkey FOREIGN KEY (app_id) REFERENCES public.applications(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_app_id_fkey FOREIGN KEY (app_id) REFERENCES public.applications(id) ON DELETE CASCADE;
