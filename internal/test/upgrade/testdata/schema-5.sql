-- Written by `make fixture`. Its keys open nothing else.
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.register_secret_key() RETURNS trigger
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
    reserved_until timestamp with time zone NOT NULL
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
CREATE TABLE public.attempts_20270107 (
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
ALTER TABLE ONLY public.attempts_20270107 ALTER COLUMN response SET COMPRESSION lz4;
CREATE TABLE public.attempts_20270108 (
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
ALTER TABLE ONLY public.attempts_20270108 ALTER COLUMN response SET COMPRESSION lz4;
CREATE TABLE public.attempts_20270109 (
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
ALTER TABLE ONLY public.attempts_20270109 ALTER COLUMN response SET COMPRESSION lz4;
CREATE TABLE public.attempts_20270110 (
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
ALTER TABLE ONLY public.attempts_20270110 ALTER COLUMN response SET COMPRESSION lz4;
CREATE TABLE public.attempts_20270111 (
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
ALTER TABLE ONLY public.attempts_20270111 ALTER COLUMN response SET COMPRESSION lz4;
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
CREATE TABLE public.counter_deltas (
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    changes bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
ALTER TABLE ONLY public.counter_deltas ALTER COLUMN changes SET STORAGE EXTERNAL;
CREATE SEQUENCE public.delivery_order
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.endpoint_hourly_stats (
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
CREATE TABLE public.endpoint_leases (
    endpoint_id uuid NOT NULL,
    worker_id uuid,
    due_from timestamp with time zone,
    wake_at timestamp with time zone
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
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
    dead_letter_notified_at timestamp with time zone,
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
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    schemas_digest bytea GENERATED ALWAYS AS (sha256(schemas)) STORED
);
CREATE TABLE public.idempotency_keys (
    key uuid NOT NULL,
    request_hash uuid NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    message_id uuid,
    response bytea,
    tenant_id uuid,
    app_id uuid
);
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
    uncompressed_size integer,
    payload bytea,
    payload_checksum integer
)
PARTITION BY RANGE (id);
ALTER TABLE ONLY public.messages ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.messages_20270107 (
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
    uncompressed_size integer,
    payload bytea,
    payload_checksum integer
);
ALTER TABLE ONLY public.messages_20270107 ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.messages_20270108 (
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
    uncompressed_size integer,
    payload bytea,
    payload_checksum integer
);
ALTER TABLE ONLY public.messages_20270108 ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.messages_20270109 (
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
    uncompressed_size integer,
    payload bytea,
    payload_checksum integer
);
ALTER TABLE ONLY public.messages_20270109 ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.messages_20270110 (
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
    uncompressed_size integer,
    payload bytea,
    payload_checksum integer
);
ALTER TABLE ONLY public.messages_20270110 ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.messages_20270111 (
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
    uncompressed_size integer,
    payload bytea,
    payload_checksum integer
);
ALTER TABLE ONLY public.messages_20270111 ALTER COLUMN payload SET COMPRESSION lz4;
CREATE TABLE public.notification_outbox (
    id uuid NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    endpoint_ids uuid[] NOT NULL,
    due_from timestamp with time zone NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
ALTER TABLE ONLY public.notification_outbox ALTER COLUMN endpoint_ids SET STORAGE EXTERNAL;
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
CREATE TABLE public.outcomes_20270107 (
    endpoint_id uuid NOT NULL,
    message_id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.outcomes_20270108 (
    endpoint_id uuid NOT NULL,
    message_id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.outcomes_20270109 (
    endpoint_id uuid NOT NULL,
    message_id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.outcomes_20270110 (
    endpoint_id uuid NOT NULL,
    message_id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.outcomes_20270111 (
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
    send_number bigint DEFAULT 0 NOT NULL,
    seq bigint DEFAULT nextval('public.delivery_order'::regclass) NOT NULL,
    due_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone NOT NULL,
    size integer NOT NULL,
    queue_class smallint NOT NULL,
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
CREATE TABLE public.tasks (
    id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    app_id uuid NOT NULL,
    kind text NOT NULL,
    status text DEFAULT 'running'::text NOT NULL,
    state jsonb NOT NULL,
    count bigint DEFAULT 0 NOT NULL,
    failure_count integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.tenant_hourly_stats (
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
    endpoint_count integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.write_probe (
    written_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270107 FOR VALUES FROM ('06646f85-4060-0000-0000-000000000000') TO ('066483a3-17c0-0000-0000-000000000000');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270108 FOR VALUES FROM ('066483a3-17c0-0000-0000-000000000000') TO ('066497c0-ef20-0000-0000-000000000000');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270109 FOR VALUES FROM ('066497c0-ef20-0000-0000-000000000000') TO ('0664abde-c680-0000-0000-000000000000');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270110 FOR VALUES FROM ('0664abde-c680-0000-0000-000000000000') TO ('0664bffc-9de0-0000-0000-000000000000');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270111 FOR VALUES FROM ('0664bffc-9de0-0000-0000-000000000000') TO ('0664d41a-7540-0000-0000-000000000000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270107 FOR VALUES FROM ('06646f85-4060-0000-0000-000000000000') TO ('066483a3-17c0-0000-0000-000000000000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270108 FOR VALUES FROM ('066483a3-17c0-0000-0000-000000000000') TO ('066497c0-ef20-0000-0000-000000000000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270109 FOR VALUES FROM ('066497c0-ef20-0000-0000-000000000000') TO ('0664abde-c680-0000-0000-000000000000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270110 FOR VALUES FROM ('0664abde-c680-0000-0000-000000000000') TO ('0664bffc-9de0-0000-0000-000000000000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270111 FOR VALUES FROM ('0664bffc-9de0-0000-0000-000000000000') TO ('0664d41a-7540-0000-0000-000000000000');
ALTER TABLE ONLY public.outcomes ATTACH PARTITION public.outcomes_20270107 FOR VALUES FROM ('06646f85-4060-0000-0000-000000000000') TO ('066483a3-17c0-0000-0000-000000000000');
ALTER TABLE ONLY public.outcomes ATTACH PARTITION public.outcomes_20270108 FOR VALUES FROM ('066483a3-17c0-0000-0000-000000000000') TO ('066497c0-ef20-0000-0000-000000000000');
ALTER TABLE ONLY public.outcomes ATTACH PARTITION public.outcomes_20270109 FOR VALUES FROM ('066497c0-ef20-0000-0000-000000000000') TO ('0664abde-c680-0000-0000-000000000000');
ALTER TABLE ONLY public.outcomes ATTACH PARTITION public.outcomes_20270110 FOR VALUES FROM ('0664abde-c680-0000-0000-000000000000') TO ('0664bffc-9de0-0000-0000-000000000000');
ALTER TABLE ONLY public.outcomes ATTACH PARTITION public.outcomes_20270111 FOR VALUES FROM ('0664bffc-9de0-0000-0000-000000000000') TO ('0664d41a-7540-0000-0000-000000000000');
INSERT INTO public.api_keys VALUES ('06648f42-e64b-9804-61d3-c2ff795239c1', '06648f42-e606-5bc6-df41-4141aa9340e6', 'first', 'full', '\x3f691ef10afc47fae0cfcf901770d04c6db71eae33862117ba54360b44f42e3e', NULL, NULL);
INSERT INTO public.api_keys VALUES ('06648f42-e89d-8ee3-c974-81269f07ee7d', '06648f42-e606-5bc6-df41-4141aa9340e6', 'Reader', 'read-only', '\xff8ce9f7a3232ed76cdce0d39cb5287eccb59e3cca33b4f2b1bf0efe7a781c28', NULL, NULL);
INSERT INTO public.api_keys VALUES ('06648f42-e8c3-7b52-dcd9-adf807088578', '06648f42-e606-5bc6-df41-4141aa9340e6', 'Leaked', 'full', '\x9e85eb5514ebd79cfe0cea26fbfef8f531bda0300cb28621a57019afe3dc9763', NULL, '2027-01-08 13:52:05.916442+00');
INSERT INTO public.applications VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e606-5bc6-df41-4141aa9340e6', 'operational', NULL, 'Operational events', 0, '{}', NULL, '00000000-0000-0000-0000-000000000000', 0, '2027-01-08 13:52:05.748471+00', NULL);
INSERT INTO public.applications VALUES ('06648f42-e673-c9a0-172c-b2b9816c5e04', '06648f42-e606-5bc6-df41-4141aa9340e6', 'customer', 'customer', 'Customer', 0, '{"plan": "gold"}', NULL, '00000000-0000-0000-0000-000000000000', 2, '2027-01-08 13:52:05.764041+00', NULL);
INSERT INTO public.applications VALUES ('06648f42-e99a-f86c-5bbe-e4b3cb926e1d', '06648f42-e606-5bc6-df41-4141aa9340e6', 'source', NULL, 'Provider', 0, '{}', NULL, '00000000-0000-0000-0000-000000000000', 1, '2027-01-08 13:52:05.97068+00', NULL);
INSERT INTO public.applications VALUES ('06648f42-e911-4709-7c56-015196bce940', '06648f42-e606-5bc6-df41-4141aa9340e6', 'customer', 'other', 'Customer', 0, '{}', NULL, '00000000-0000-0000-0000-000000000000', 2, '2027-01-08 13:52:05.935431+00', NULL);
INSERT INTO public.attempts_20270108 VALUES ('06648f42-e9b8-c4eb-0eb7-1252e293214b', '06648f42-ea08-0d2f-8ace-247a195c54ed', '06648f42-e9ab-c704-8921-df6e49ed6ce1', 0, 200, 2, false, 'http://127.0.0.1:34913/forwarded', '', '', '\x');
INSERT INTO public.attempts_20270108 VALUES ('06648f42-e9cd-4c83-ffff-1d2f9250a9e7', '06648f42-ea08-8c05-275e-edecce3ca031', '06648f42-e96d-ce5c-9d53-797846129ee9', 0, 200, 2, false, 'http://user:xxxxx@127.0.0.1:34913/hook', '', '', '\x');
INSERT INTO public.attempts_20270108 VALUES ('06648f42-ea43-cd2a-dc08-f9940d72a0be', '06648f42-ea53-3215-2a62-f70f239e6b84', '06648f42-e96d-ce5c-9d53-797846129ee9', 0, 500, 5, false, 'http://user:xxxxx@127.0.0.1:34913/hook', 'status', 'The endpoint answered 500 Internal Server Error.', '\x');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e643-64dc-5759-0b0fb97e912f', 'operator', '', '', 'tenant.created', '', 'tnt_0sj8ygq60sdwdqt1850tn4t0wr');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e65c-e5a8-6692-e7844f459a76', 'operator', '', '', 'api_key.created', '', 'key_0sj8ygq69ec08rekrbzqjmhsr4');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e680-adc0-dcd7-812620df4466', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'application.created', 'app_0sj8ygq6ef4t05scpawr2v2y0g', 'app_0sj8ygq6ef4t05scpawr2v2y0g');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e8c1-0ea3-6a17-02e458996cf2', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'api_key.created', '', 'key_0sj8ygq8kp7e7jbmg4k9y1zefm');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e8c5-392c-2ad1-5028f3927d84', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'api_key.created', '', 'key_0sj8ygq8rdxn5q6snqw0e245f0');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e8c8-e9b5-7c2a-8e35fb7e0287', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'api_key.revoked', '', 'key_0sj8ygq8rdxn5q6snqw0e245f0');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e8e7-18cf-aba4-001fc666ed18', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'portal_token.created', 'app_0sj8ygq6ef4t05scpawr2v2y0g', 'ptk_0sj8ygq8we6y6f62sb6z7ghz24');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e8ec-a92b-2cd3-f434dc333689', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'console_link.created', '', 'lnk_0sj8ygq8x4ywxg0tz223haa1dc');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e900-8de0-c682-490a1e651b44', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'event_type.created', '', 'invoice.paid');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e90e-9818-fa85-861cc5608b10', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'settings.updated', '', 'tnt_0sj8ygq60sdwdqt1850tn4t0wr');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e912-6af2-3c70-b66c5a529739', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'application.created', 'app_0sj8ygq9253gjz2p058sdf7980', 'app_0sj8ygq9253gjz2p058sdf7980');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e92b-031c-7916-6031724b760c', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'endpoint.created', 'app_0sj8ygq9253gjz2p058sdf7980', 'ep_0sj8ygq92xp5k29mz77m122988');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e981-5b6e-816f-87e6077ea6e2', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'endpoint.created', 'app_0sj8ygq6ef4t05scpawr2v2y0g', 'ep_0sj8ygq9dq75s7akf5w4c4myx4');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e98e-d97e-4074-b8cb26b076e8', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'endpoint.secret.rotated', 'app_0sj8ygq6ef4t05scpawr2v2y0g', 'ep_0sj8ygq9dq75s7akf5w4c4myx4');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e99f-9154-258c-7064eaa82d58', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'source.created', 'src_0sj8ygq9kbw6rpxywjswq4ke3m', 'src_0sj8ygq9kbw6rpxywjswq4ke3m');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e9ae-db9c-8547-21be5f07e34c', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'endpoint.created', 'src_0sj8ygq9kbw6rpxywjswq4ke3m', 'ep_0sj8ygq9nf3g9291vxq4kvbcw4');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-eeb4-6e41-7f98-081c99e49eb9', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'endpoint.updated', 'app_0sj8ygq9253gjz2p058sdf7980', 'ep_0sj8ygq92xp5k29mz77m122988');
INSERT INTO public.audit_log VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-eedc-b89b-0361-735cc960e54c', 'api-key', 'key_0sj8ygq69ec08rekrbzqjmhsr4', 'first', 'endpoint.recovered', 'app_0sj8ygq9253gjz2p058sdf7980', 'ep_0sj8ygq92xp5k29mz77m122988');
INSERT INTO public.console_links VALUES ('06648f42-e8e9-3dce-c01a-f88438a9416b', '06648f42-e606-5bc6-df41-4141aa9340e6', 'Support', 'viewer', '\xd8757600637bba85399feb8df81b6d3dd36dd97fae42be3f54d8243f026e9ebd', NULL, NULL);
INSERT INTO public.counter_deltas VALUES ('2027-01-08 13:52:06.014283+00', '\x06648f42e6065bc6df414141aa9340e606648f42e96dce5c9d53797846129ee9fa813d00020000000000000006648f42e6065bc6df414141aa9340e600000000000000000000000000000000fa813d000000000000000002');
INSERT INTO public.counter_deltas VALUES ('2027-01-08 13:52:06.026087+00', '\x06648f42e6065bc6df414141aa9340e606648f42e96dce5c9d53797846129ee9fa813d000100020000020000');
INSERT INTO public.counter_deltas VALUES ('2027-01-08 13:52:06.345965+00', '\x06648f42e6065bc6df414141aa9340e606648f42e96dce5c9d53797846129ee9fa813d00020000000000000006648f42e6065bc6df414141aa9340e600000000000000000000000000000000fa813d000000000000000002');
INSERT INTO public.endpoint_hourly_stats VALUES ('06648f42-e917-6c59-8934-f9cf40884942', '2027-01-08 13:00:00+00', 0, 0, 0, 1, 0, 0, 0, 0);
INSERT INTO public.endpoint_hourly_stats VALUES ('06648f42-e9ab-c704-8921-df6e49ed6ce1', '2027-01-08 13:00:00+00', 0, 0, 1, 0, 0, 1, 0, 0);
INSERT INTO public.endpoint_hourly_stats VALUES ('06648f42-e96d-ce5c-9d53-797846129ee9', '2027-01-08 13:00:00+00', 0, 0, 1, 0, 0, 1, 0, 0);
INSERT INTO public.endpoint_leases VALUES ('06648f42-e96d-ce5c-9d53-797846129ee9', NULL, '1970-01-01 00:00:00+00', '2027-01-08 13:52:06.039727+00');
INSERT INTO public.endpoints VALUES ('06648f42-e9ab-c704-8921-df6e49ed6ce1', '06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e99a-f86c-5bbe-e4b3cb926e1d', NULL, 'http://127.0.0.1:34913/forwarded', '', '{}', NULL, '\x479f95f2e9a7a31f16185d8bb80b606428d25fa624dea1c887c743938104b7073e8a8b4232022b69f772ffc67752c972298236ae1018a032b4bc4fa5ee1f70c92099d2191e33bc9213d6771d064fc13acd68c2310aa220efc57cd7d16c', NULL, NULL, '', 'raw', 'none', 0, 0, NULL, NULL, '00:00:00', '', NULL, NULL, 1, NULL, NULL, NULL, false, false, '2027-01-08 13:52:05.974983+00', NULL);
INSERT INTO public.endpoints VALUES ('06648f42-e96d-ce5c-9d53-797846129ee9', '06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e673-c9a0-172c-b2b9816c5e04', NULL, 'http://user:xxxxx@127.0.0.1:34913/hook', '', '{}', NULL, '\x479f95f2e9a7a31f501c2b04f4fe2761c9664ad63b190f19cc45618b85742959fc773b7f0d691e74eb59bf6c45cabcab202801575d8bd89c9abdf04bf5bbb5f7e15817d4cec5b7743419bd00d1086a94831af4783e3a9b795209aa53b80d6a392c2430522259bcd30ca651b2b067da8ec46c0b2538d4b37c12ed1ec443e7316534186ad9bad6409ef94c955b01b3bc92dca65cc95fef4985d2266845fea47010bf5f65ab2a02ced7890e130eac6746ef4a91659347fca14eb9a8959ff9e2bbc921e56620835bf5cfdf30c78662158b17b9af2742c58e052961ecfe4a9ef44959d95d5414d1654b41c87af165e90743d467c53aa48d7fdcc14365464fd62a5bb197f8af6c787e334af0d58fc6d5bda179665c7dd7379229e4fc776c09ce4d3ebff0fb66693b3a0a16a579b5d4b4addc032c4b81572041923919f524b9367d4ff895', '{invoice.paid}', '{eu}', 'has(payload.z)', 'raw', 'key', 0, 0, NULL, NULL, '00:00:00', '', NULL, NULL, 1, '2027-01-08 13:52:06.018055+00', '2027-01-08 13:52:06.018055+00', NULL, false, false, '2027-01-08 13:52:05.965467+00', NULL);
INSERT INTO public.endpoints VALUES ('06648f42-e917-6c59-8934-f9cf40884942', '06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e911-4709-7c56-015196bce940', NULL, 'http://127.0.0.1:34913/dead', '', '{}', NULL, '\x479f95f2e9a7a31fc7c4caf44d1b625184e7f570ba38baab8f449ead41b4d3e452dfec41f7634671a741d7d264c1a1a6ba60e47659a20e38219dc672ebfb6421d48327380498b38e91f05fdf234a09a31d2964ae553ef9dd51b2db31a3', NULL, NULL, '', 'raw', 'none', 0, 0, NULL, NULL, '00:00:00', '', NULL, NULL, 2, NULL, NULL, NULL, false, false, '2027-01-08 13:52:06.297221+00', NULL);
INSERT INTO public.event_ids VALUES ('06648f42-e99a-f86c-5bbe-e4b3cb926e1d', 'first', '06648f42-e9b8-c4eb-0eb7-1252e293214b');
INSERT INTO public.event_ids VALUES ('06648f42-e673-c9a0-172c-b2b9816c5e04', 'first', '06648f42-e9cd-4c83-ffff-1d2f9250a9e7');
INSERT INTO public.event_types VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', 'invoice.paid', 'Paid', false, false, '\x7b2231223a7b227265717569726564223a5b227a225d7d7d', NULL, '', '2027-01-08 13:52:05.927066+00', '2027-01-08 13:52:05.927066+00', DEFAULT);
INSERT INTO public.idempotency_keys VALUES ('819c8c58-16eb-95e1-254f-602100c5926c', 'bbee442a-b742-f145-0000-00000000003f', '2027-01-08 13:52:05.761663+00', NULL, '\x479f95f2e9a7a31f693b5aea26a9ec5488d732951d3b5d8878bc414e344cbe160b1f47f2ced187a1f6f14082534f40c4320147df2b301e3d69053545201c5e954dc0ceb945b3ee588ffd9c08202658dfdba9784dca62c07e439df8ccb1464cb628e409229b1ea9156d2533573f368e7804bb984b1c07d1305e4705ba6e7f12f8135036e02765d5e742a6641b1f4e8969226a3a89e628ea32c7b6e4d927a37c488cbdc776810d38fd3373769231323bc277a27ff1587fb27fe28571003c0c7ea3ec092ab820de2a2cd99031c77f90b6727267befce93aa58284b40968e438b5', '06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e673-c9a0-172c-b2b9816c5e04');
INSERT INTO public.idempotency_keys VALUES ('bcffa022-7d1a-a5f4-fbb7-e67bc1fe698a', 'd01c3d4b-2bb9-b830-0000-000000000098', '2027-01-08 13:52:05.98402+00', '06648f42-e9cd-4c83-ffff-1d2f9250a9e7', NULL, NULL, NULL);
INSERT INTO public.messages_20270108 VALUES ('06648f42-e911-4709-7c56-015196bce940', '06648f42-e959-793a-9c5a-213408cc10d6', false, 'invoice.paid', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '\x7b227a223a307d', -568092757);
INSERT INTO public.messages_20270108 VALUES ('06648f42-e99a-f86c-5bbe-e4b3cb926e1d', '06648f42-e9b8-c4eb-0eb7-1252e293214b', false, 'push', 'first', 'application/json', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '\x7b227a223a312e302c202261223a223ce282b9263e222c22626967223a393030373139393235343734303939337d', -1865666215);
INSERT INTO public.messages_20270108 VALUES ('06648f42-e673-c9a0-172c-b2b9816c5e04', '06648f42-e9cd-4c83-ffff-1d2f9250a9e7', false, 'invoice.paid', 'first', NULL, 'k', NULL, '{eu}', '{a}', NULL, NULL, NULL, '\x7b227a223a312e302c202261223a223ce282b9263e222c22626967223a393030373139393235343734303939337d', -1865666215);
INSERT INTO public.messages_20270108 VALUES ('06648f42-e673-c9a0-172c-b2b9816c5e04', '06648f42-ea43-cd2a-dc08-f9940d72a0be', false, 'invoice.paid', NULL, NULL, 'k', NULL, '{eu}', NULL, NULL, NULL, NULL, '\x7b227a223a312e302c202261223a223ce282b9263e222c22626967223a393030373139393235343734303939337d', -1865666215);
INSERT INTO public.messages_20270108 VALUES ('06648f42-e673-c9a0-172c-b2b9816c5e04', '06648f42-ef3a-cf7f-ef73-5cd5c959f1f3', false, 'invoice.paid', NULL, NULL, 'k', NULL, '{eu}', NULL, NULL, NULL, NULL, '\x7b227a223a312e302c202261223a223ce282b9263e222c22626967223a393030373139393235343734303939337d', -1865666215);
INSERT INTO public.notification_outbox VALUES ('06648f42-eea9-461e-eb64-097a8474da8c', '2027-01-08 13:52:06.304446+00', '{06648f42-e917-6c59-8934-f9cf40884942}', '1970-01-01 00:00:00+00');
INSERT INTO public.notification_outbox VALUES ('06648f42-ef41-ae16-6f81-ce15e948c31a', '2027-01-08 13:52:06.346048+00', '{06648f42-e96d-ce5c-9d53-797846129ee9}', '2027-01-08 13:52:06.340562+00');
INSERT INTO public.outcomes_20270108 VALUES ('06648f42-e917-6c59-8934-f9cf40884942', '06648f42-e959-793a-9c5a-213408cc10d6', '06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e911-4709-7c56-015196bce940', '2027-01-08 13:52:05.954468+00', 2, 'endpoint_disabled');
INSERT INTO public.outcomes_20270108 VALUES ('06648f42-e9ab-c704-8921-df6e49ed6ce1', '06648f42-e9b8-c4eb-0eb7-1252e293214b', '06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e99a-f86c-5bbe-e4b3cb926e1d', '2027-01-08 13:52:06.001684+00', 0, '');
INSERT INTO public.outcomes_20270108 VALUES ('06648f42-e96d-ce5c-9d53-797846129ee9', '06648f42-e9cd-4c83-ffff-1d2f9250a9e7', '06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e673-c9a0-172c-b2b9816c5e04', '2027-01-08 13:52:06.001684+00', 0, '');
INSERT INTO public.partitions VALUES ('2027-01-07 00:00:00+00', '2027-01-08 00:00:00+00');
INSERT INTO public.partitions VALUES ('2027-01-08 00:00:00+00', '2027-01-09 00:00:00+00');
INSERT INTO public.partitions VALUES ('2027-01-09 00:00:00+00', '2027-01-10 00:00:00+00');
INSERT INTO public.partitions VALUES ('2027-01-10 00:00:00+00', '2027-01-11 00:00:00+00');
INSERT INTO public.partitions VALUES ('2027-01-11 00:00:00+00', '2027-01-12 00:00:00+00');
INSERT INTO public.pending VALUES ('06648f42-e96d-ce5c-9d53-797846129ee9', '06648f42-ea43-cd2a-dc08-f9940d72a0be', 0, 3, '2027-01-08 13:52:11.029744+00', '2027-01-08 13:52:06.014003+00', 46, 1, 1, false, NULL, 'k');
INSERT INTO public.pending VALUES ('06648f42-e96d-ce5c-9d53-797846129ee9', '06648f42-ef3a-cf7f-ef73-5cd5c959f1f3', 0, 4, '2027-01-08 13:52:06.340562+00', '2027-01-08 13:52:06.340562+00', 46, 0, 0, false, NULL, 'k');
INSERT INTO public.portal_tokens VALUES ('06648f42-e8e3-8de3-3cc2-cacdf3c23f11', '06648f42-e673-c9a0-172c-b2b9816c5e04', '', '{}', false, NULL, '2027-01-15 13:52:05.923727+00');
INSERT INTO public.schema_version VALUES (5, 5);
INSERT INTO public.secret_keys VALUES ('\x479f95f2e9a7a31f', NULL);
INSERT INTO public.signing_keys VALUES ('706f7274-616c-2074-6f6b-656e206b6579', '\x479f95f2e9a7a31f53a8a9e65ac48464d9f0e52259495b0ea4c8024e1717ba76b88a7a6b8c020753cffc84db35b93ac5213efe1e04a992d071669bf9d4693f01280a9233');
INSERT INTO public.sources VALUES ('06648f42-e99a-f86c-5bbe-e4b3cb926e1d', '\x479f95f2e9a7a31fb7c163caf0b206076af90715c1ca4c692465c98cf17f66a1df0ed8d36a54cef6d982d18b9582fd8c53059e25de2fc094ed78e864de2b87f08b86b060ef00fd144d3c70294bbfa9ca10f6197c044706f2b145af895dd7b173e7f96d72b6fd50ef7600d824a66ba99f2dc3a6683f5e6b4db46cb20c63962d11cabc2308e0e9eb47081b', 1, 0, 0, 0, '2027-01-08 13:52:05.98201+00', NULL, '');
INSERT INTO public.tasks VALUES ('06648f42-eeda-92ec-ca9b-1c4f8357d07d', '06648f42-e606-5bc6-df41-4141aa9340e6', '06648f42-e911-4709-7c56-015196bce940', 'endpoint.recover', 'running', '{"Kind": "endpoint.recover", "Rest": {"From": "BmSPP1XSeQAAAAAAAAAAAA==", "Below": "BmSPQulZegAAAAAAAAAAAA=="}, "Filter": {"Tag": "", "Status": null, "Channel": "", "EventTypes": [], "StatusCodeClass": null}, "Endpoint": "BmSPQukXbFmJNPnPQIhJQg=="}', 0, 0, '2027-01-08 13:52:06.306856+00', '2027-01-08 13:52:06.306856+00');
INSERT INTO public.tenant_hourly_stats VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', '2027-01-08 13:00:00+00', 0, 0, 2, 1, 0, 2, 0, 0, 3);
INSERT INTO public.tenants VALUES ('06648f42-e606-5bc6-df41-4141aa9340e6', 'Test', 'production', false, NULL, NULL, NULL, true, true, 0, 0, 0, 2, '2027-01-08 13:52:05.934008+00', NULL);
INSERT INTO public.write_probe VALUES ('2027-01-08 13:52:05.523898+00');
SELECT pg_catalog.setval('public.delivery_order', 4, true);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.application_rates
    ADD CONSTRAINT application_rates_pkey PRIMARY KEY (app_id);
ALTER TABLE ONLY public.applications
    ADD CONSTRAINT applications_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.attempts_20270107
    ADD CONSTRAINT attempts_20270107_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.attempts_20270108
    ADD CONSTRAINT attempts_20270108_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.attempts_20270109
    ADD CONSTRAINT attempts_20270109_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.attempts_20270110
    ADD CONSTRAINT attempts_20270110_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.attempts_20270111
    ADD CONSTRAINT attempts_20270111_pkey PRIMARY KEY (message_id, id);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (tenant_id, id);
ALTER TABLE ONLY public.brandings
    ADD CONSTRAINT brandings_pkey PRIMARY KEY (tenant_id);
ALTER TABLE ONLY public.console_links
    ADD CONSTRAINT console_links_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.console_links
    ADD CONSTRAINT console_links_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.endpoint_hourly_stats
    ADD CONSTRAINT endpoint_hourly_stats_pkey PRIMARY KEY (endpoint_id, hour);
ALTER TABLE ONLY public.endpoint_leases
    ADD CONSTRAINT endpoint_leases_pkey PRIMARY KEY (endpoint_id);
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
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.messages_20270107
    ADD CONSTRAINT messages_20270107_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.messages_20270108
    ADD CONSTRAINT messages_20270108_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.messages_20270109
    ADD CONSTRAINT messages_20270109_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.messages_20270110
    ADD CONSTRAINT messages_20270110_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.messages_20270111
    ADD CONSTRAINT messages_20270111_pkey PRIMARY KEY (app_id, id);
ALTER TABLE ONLY public.notification_outbox
    ADD CONSTRAINT notification_outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outcomes
    ADD CONSTRAINT outcomes_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.outcomes_20270107
    ADD CONSTRAINT outcomes_20270107_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.outcomes_20270108
    ADD CONSTRAINT outcomes_20270108_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.outcomes_20270109
    ADD CONSTRAINT outcomes_20270109_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.outcomes_20270110
    ADD CONSTRAINT outcomes_20270110_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.outcomes_20270111
    ADD CONSTRAINT outcomes_20270111_pkey PRIMARY KEY (endpoint_id, message_id);
ALTER TABLE ONLY public.partitions
    ADD CONSTRAINT partitions_pkey PRIMARY KEY (starts_at);
ALTER TABLE ONLY public.pending
    ADD CONSTRAINT pending_pkey PRIMARY KEY (endpoint_id, message_id, send_number);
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
ALTER TABLE ONLY public.tenant_hourly_stats
    ADD CONSTRAINT tenant_hourly_stats_pkey PRIMARY KEY (tenant_id, hour);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX api_keys_by_tenant ON public.api_keys USING btree (tenant_id, id);
CREATE INDEX applications_by_name ON public.applications USING btree (tenant_id, lower(name) COLLATE "C") WHERE ((kind <> 'operational'::text) AND (deleted_at IS NULL));
CREATE INDEX applications_by_tenant ON public.applications USING btree (tenant_id, kind, id) WHERE (tenant_id IS NOT NULL);
CREATE UNIQUE INDEX applications_uid ON public.applications USING btree (tenant_id, kind, uid) WHERE ((uid IS NOT NULL) AND (deleted_at IS NULL));
CREATE INDEX attempts_by_endpoint ON ONLY public.attempts USING btree (endpoint_id, status_class, id);
CREATE INDEX attempts_20270107_endpoint_id_status_class_id_idx ON public.attempts_20270107 USING btree (endpoint_id, status_class, id);
CREATE INDEX attempts_20270108_endpoint_id_status_class_id_idx ON public.attempts_20270108 USING btree (endpoint_id, status_class, id);
CREATE INDEX attempts_20270109_endpoint_id_status_class_id_idx ON public.attempts_20270109 USING btree (endpoint_id, status_class, id);
CREATE INDEX attempts_20270110_endpoint_id_status_class_id_idx ON public.attempts_20270110 USING btree (endpoint_id, status_class, id);
CREATE INDEX attempts_20270111_endpoint_id_status_class_id_idx ON public.attempts_20270111 USING btree (endpoint_id, status_class, id);
CREATE INDEX console_links_by_tenant ON public.console_links USING btree (tenant_id, id);
CREATE INDEX counter_deltas_by_age ON public.counter_deltas USING btree (created_at);
CREATE INDEX dead_letters_by_app ON ONLY public.outcomes USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX dead_letters_by_tenant ON ONLY public.outcomes USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX endpoint_leases_by_worker ON public.endpoint_leases USING btree (worker_id, wake_at) WHERE (worker_id IS NOT NULL);
CREATE INDEX endpoint_leases_unassigned ON public.endpoint_leases USING btree (wake_at) WHERE (worker_id IS NULL);
CREATE INDEX endpoints_by_address ON public.endpoints USING btree (tenant_id, "left"(lower(substr(url, (strpos(url, '//'::text) + 2))), 200) COLLATE "C") WHERE ((url <> ''::text) AND (deleted_at IS NULL));
CREATE INDEX endpoints_by_app ON public.endpoints USING btree (app_id, id) WHERE (app_id IS NOT NULL);
CREATE INDEX endpoints_by_tenant ON public.endpoints USING btree (tenant_id) WHERE (deleted_at IS NULL);
CREATE INDEX endpoints_by_uid ON public.endpoints USING btree (tenant_id, uid) WHERE ((uid IS NOT NULL) AND (url <> ''::text) AND (deleted_at IS NULL));
CREATE INDEX endpoints_deleted ON public.endpoints USING btree (tenant_id) WHERE (deleted_at IS NOT NULL);
CREATE INDEX endpoints_disabled ON public.endpoints USING btree (disabled_reason) WHERE ((disabled_reason <> ''::text) AND (deleted_at IS NULL));
CREATE UNIQUE INDEX endpoints_uid ON public.endpoints USING btree (app_id, uid) WHERE ((uid IS NOT NULL) AND (deleted_at IS NULL));
CREATE INDEX endpoints_unhealthy ON public.endpoints USING btree (tenant_id, id) WHERE ((deleted_at IS NULL) AND ((disabled_reason = ANY (ARRAY['gone'::text, 'failing'::text])) OR ((disabled_reason = ''::text) AND (failing_since IS NOT NULL))));
CREATE INDEX event_ids_by_age ON public.event_ids USING btree (message_id);
CREATE INDEX event_ids_by_name ON public.event_ids USING btree (event_id, app_id);
CREATE INDEX idempotency_keys_by_app ON public.idempotency_keys USING btree (app_id) WHERE (app_id IS NOT NULL);
CREATE INDEX idempotency_keys_by_message ON public.idempotency_keys USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX idempotency_keys_by_tenant ON public.idempotency_keys USING btree (tenant_id) WHERE (tenant_id IS NOT NULL);
CREATE INDEX idempotency_responses_by_age ON public.idempotency_keys USING btree (created_at) WHERE (message_id IS NULL);
CREATE INDEX messages_by_type ON ONLY public.messages USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_20270107_app_id_event_type_id_idx ON public.messages_20270107 USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_expiring ON ONLY public.messages USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_20270107_expires_at_idx ON public.messages_20270107 USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_by_channel ON ONLY public.messages USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_20270107_expr_idx ON public.messages_20270107 USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_by_tag ON ONLY public.messages USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX messages_20270107_expr_idx1 ON public.messages_20270107 USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX messages_20270108_app_id_event_type_id_idx ON public.messages_20270108 USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_20270108_expires_at_idx ON public.messages_20270108 USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_20270108_expr_idx ON public.messages_20270108 USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_20270108_expr_idx1 ON public.messages_20270108 USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX messages_20270109_app_id_event_type_id_idx ON public.messages_20270109 USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_20270109_expires_at_idx ON public.messages_20270109 USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_20270109_expr_idx ON public.messages_20270109 USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_20270109_expr_idx1 ON public.messages_20270109 USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX messages_20270110_app_id_event_type_id_idx ON public.messages_20270110 USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_20270110_expires_at_idx ON public.messages_20270110 USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_20270110_expr_idx ON public.messages_20270110 USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_20270110_expr_idx1 ON public.messages_20270110 USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX messages_20270111_app_id_event_type_id_idx ON public.messages_20270111 USING btree (app_id, event_type, id) WHERE (event_type IS NOT NULL);
CREATE INDEX messages_20270111_expires_at_idx ON public.messages_20270111 USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (payload IS NOT NULL));
CREATE INDEX messages_20270111_expr_idx ON public.messages_20270111 USING gin (((channels || (app_id)::text))) WHERE (channels IS NOT NULL);
CREATE INDEX messages_20270111_expr_idx1 ON public.messages_20270111 USING gin (((tags || (app_id)::text))) WHERE (tags IS NOT NULL);
CREATE INDEX notification_outbox_by_age ON public.notification_outbox USING btree (created_at);
CREATE INDEX outcomes_20270107_app_id_message_id_endpoint_id_idx ON public.outcomes_20270107 USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_unsuccessful ON ONLY public.outcomes USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270107_endpoint_id_status_message_id_idx ON public.outcomes_20270107 USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270107_tenant_id_message_id_endpoint_id_idx ON public.outcomes_20270107 USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270108_app_id_message_id_endpoint_id_idx ON public.outcomes_20270108 USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270108_endpoint_id_status_message_id_idx ON public.outcomes_20270108 USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270108_tenant_id_message_id_endpoint_id_idx ON public.outcomes_20270108 USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270109_app_id_message_id_endpoint_id_idx ON public.outcomes_20270109 USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270109_endpoint_id_status_message_id_idx ON public.outcomes_20270109 USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270109_tenant_id_message_id_endpoint_id_idx ON public.outcomes_20270109 USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270110_app_id_message_id_endpoint_id_idx ON public.outcomes_20270110 USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270110_endpoint_id_status_message_id_idx ON public.outcomes_20270110 USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270110_tenant_id_message_id_endpoint_id_idx ON public.outcomes_20270110 USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270111_app_id_message_id_endpoint_id_idx ON public.outcomes_20270111 USING btree (app_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX outcomes_20270111_endpoint_id_status_message_id_idx ON public.outcomes_20270111 USING btree (endpoint_id, status, message_id) WHERE (status <> 0);
CREATE INDEX outcomes_20270111_tenant_id_message_id_endpoint_id_idx ON public.outcomes_20270111 USING btree (tenant_id, message_id, endpoint_id) WHERE (status = 2);
CREATE INDEX pending_by_due ON public.pending USING btree (endpoint_id, queue_class, due_at, seq) WHERE (queue_class IS NOT NULL);
CREATE INDEX pending_by_order ON public.pending USING btree (endpoint_id, order_key, seq) WHERE (order_key IS NOT NULL);
CREATE INDEX pending_retries ON public.pending USING btree (endpoint_id, send_number, message_id) WHERE (attempts > 0);
CREATE INDEX portal_tokens_by_app ON public.portal_tokens USING btree (app_id);
CREATE INDEX portal_tokens_by_expiry ON public.portal_tokens USING btree (expires_at);
CREATE INDEX tasks_by_tenant ON public.tasks USING btree (tenant_id, id);
CREATE INDEX tasks_due_by_tenant ON public.tasks USING btree (((kind = 'notice.email'::text)), tenant_id, due_at) WHERE (status = 'running'::text);
CREATE INDEX tasks_running_by_endpoint ON public.tasks USING btree (app_id, kind, COALESCE((state ->> 'Endpoint'::text), ''::text), id) WHERE (status = 'running'::text);
ALTER INDEX public.attempts_by_endpoint ATTACH PARTITION public.attempts_20270107_endpoint_id_status_class_id_idx;
ALTER INDEX public.attempts_pkey ATTACH PARTITION public.attempts_20270107_pkey;
ALTER INDEX public.attempts_by_endpoint ATTACH PARTITION public.attempts_20270108_endpoint_id_status_class_id_idx;
ALTER INDEX public.attempts_pkey ATTACH PARTITION public.attempts_20270108_pkey;
ALTER INDEX public.attempts_by_endpoint ATTACH PARTITION public.attempts_20270109_endpoint_id_status_class_id_idx;
ALTER INDEX public.attempts_pkey ATTACH PARTITION public.attempts_20270109_pkey;
ALTER INDEX public.attempts_by_endpoint ATTACH PARTITION public.attempts_20270110_endpoint_id_status_class_id_idx;
ALTER INDEX public.attempts_pkey ATTACH PARTITION public.attempts_20270110_pkey;
ALTER INDEX public.attempts_by_endpoint ATTACH PARTITION public.attempts_20270111_endpoint_id_status_class_id_idx;
ALTER INDEX public.attempts_pkey ATTACH PARTITION public.attempts_20270111_pkey;
ALTER INDEX public.messages_by_type ATTACH PARTITION public.messages_20270107_app_id_event_type_id_idx;
ALTER INDEX public.messages_expiring ATTACH PARTITION public.messages_20270107_expires_at_idx;
ALTER INDEX public.messages_by_channel ATTACH PARTITION public.messages_20270107_expr_idx;
ALTER INDEX public.messages_by_tag ATTACH PARTITION public.messages_20270107_expr_idx1;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270107_pkey;
ALTER INDEX public.messages_by_type ATTACH PARTITION public.messages_20270108_app_id_event_type_id_idx;
ALTER INDEX public.messages_expiring ATTACH PARTITION public.messages_20270108_expires_at_idx;
ALTER INDEX public.messages_by_channel ATTACH PARTITION public.messages_20270108_expr_idx;
ALTER INDEX public.messages_by_tag ATTACH PARTITION public.messages_20270108_expr_idx1;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270108_pkey;
ALTER INDEX public.messages_by_type ATTACH PARTITION public.messages_20270109_app_id_event_type_id_idx;
ALTER INDEX public.messages_expiring ATTACH PARTITION public.messages_20270109_expires_at_idx;
ALTER INDEX public.messages_by_channel ATTACH PARTITION public.messages_20270109_expr_idx;
ALTER INDEX public.messages_by_tag ATTACH PARTITION public.messages_20270109_expr_idx1;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270109_pkey;
ALTER INDEX public.messages_by_type ATTACH PARTITION public.messages_20270110_app_id_event_type_id_idx;
ALTER INDEX public.messages_expiring ATTACH PARTITION public.messages_20270110_expires_at_idx;
ALTER INDEX public.messages_by_channel ATTACH PARTITION public.messages_20270110_expr_idx;
ALTER INDEX public.messages_by_tag ATTACH PARTITION public.messages_20270110_expr_idx1;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270110_pkey;
ALTER INDEX public.messages_by_type ATTACH PARTITION public.messages_20270111_app_id_event_type_id_idx;
ALTER INDEX public.messages_expiring ATTACH PARTITION public.messages_20270111_expires_at_idx;
ALTER INDEX public.messages_by_channel ATTACH PARTITION public.messages_20270111_expr_idx;
ALTER INDEX public.messages_by_tag ATTACH PARTITION public.messages_20270111_expr_idx1;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270111_pkey;
ALTER INDEX public.dead_letters_by_app ATTACH PARTITION public.outcomes_20270107_app_id_message_id_endpoint_id_idx;
ALTER INDEX public.outcomes_unsuccessful ATTACH PARTITION public.outcomes_20270107_endpoint_id_status_message_id_idx;
ALTER INDEX public.outcomes_pkey ATTACH PARTITION public.outcomes_20270107_pkey;
ALTER INDEX public.dead_letters_by_tenant ATTACH PARTITION public.outcomes_20270107_tenant_id_message_id_endpoint_id_idx;
ALTER INDEX public.dead_letters_by_app ATTACH PARTITION public.outcomes_20270108_app_id_message_id_endpoint_id_idx;
ALTER INDEX public.outcomes_unsuccessful ATTACH PARTITION public.outcomes_20270108_endpoint_id_status_message_id_idx;
ALTER INDEX public.outcomes_pkey ATTACH PARTITION public.outcomes_20270108_pkey;
ALTER INDEX public.dead_letters_by_tenant ATTACH PARTITION public.outcomes_20270108_tenant_id_message_id_endpoint_id_idx;
ALTER INDEX public.dead_letters_by_app ATTACH PARTITION public.outcomes_20270109_app_id_message_id_endpoint_id_idx;
ALTER INDEX public.outcomes_unsuccessful ATTACH PARTITION public.outcomes_20270109_endpoint_id_status_message_id_idx;
ALTER INDEX public.outcomes_pkey ATTACH PARTITION public.outcomes_20270109_pkey;
ALTER INDEX public.dead_letters_by_tenant ATTACH PARTITION public.outcomes_20270109_tenant_id_message_id_endpoint_id_idx;
ALTER INDEX public.dead_letters_by_app ATTACH PARTITION public.outcomes_20270110_app_id_message_id_endpoint_id_idx;
ALTER INDEX public.outcomes_unsuccessful ATTACH PARTITION public.outcomes_20270110_endpoint_id_status_message_id_idx;
ALTER INDEX public.outcomes_pkey ATTACH PARTITION public.outcomes_20270110_pkey;
ALTER INDEX public.dead_letters_by_tenant ATTACH PARTITION public.outcomes_20270110_tenant_id_message_id_endpoint_id_idx;
ALTER INDEX public.dead_letters_by_app ATTACH PARTITION public.outcomes_20270111_app_id_message_id_endpoint_id_idx;
ALTER INDEX public.outcomes_unsuccessful ATTACH PARTITION public.outcomes_20270111_endpoint_id_status_message_id_idx;
ALTER INDEX public.outcomes_pkey ATTACH PARTITION public.outcomes_20270111_pkey;
ALTER INDEX public.dead_letters_by_tenant ATTACH PARTITION public.outcomes_20270111_tenant_id_message_id_endpoint_id_idx;
CREATE TRIGGER register_secret_key AFTER INSERT OR UPDATE OF credentials ON public.endpoints FOR EACH ROW WHEN ((new.credentials IS NOT NULL)) EXECUTE FUNCTION public.register_secret_key('credentials');
CREATE TRIGGER register_secret_key AFTER UPDATE OF response ON public.idempotency_keys FOR EACH ROW WHEN ((new.response IS NOT NULL)) EXECUTE FUNCTION public.register_secret_key('response');
CREATE TRIGGER register_secret_key AFTER INSERT OR UPDATE OF secret ON public.signing_keys FOR EACH ROW EXECUTE FUNCTION public.register_secret_key('secret');
CREATE TRIGGER register_secret_key AFTER INSERT OR UPDATE OF config ON public.sources FOR EACH ROW EXECUTE FUNCTION public.register_secret_key('config');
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
