-- Renames the internal tables and columns, and adds payload checksums, the readiness probe and schema digests.
-- Earlier releases use the old names, so they must not start.
UPDATE schema_version SET minimum = 5;

-- Messages that were erased before this migration still have their attempts' responses.
INSERT INTO tasks (id, tenant_id, app_id, kind, state)
SELECT gen_random_uuid(), tenant_id, id, 'responses.erase', '{"ScanHistory": true}'
FROM applications WHERE deleted_at IS NULL AND id IN (SELECT app_id FROM erasures);

-- The cache key of a compiled schema: after a catalog edit, only the schemas that changed are read and compiled again.
ALTER TABLE event_types ADD COLUMN schemas_digest bytea GENERATED ALWAYS AS (sha256(schemas)) STORED;

-- The CRC-32C of the payload as it was received. NULL in rows that were stored before this column existed.
ALTER TABLE messages ADD COLUMN payload_checksum integer;

-- The readiness check updates this row, to prove that Postgres commits writes.
CREATE TABLE write_probe (written_at timestamptz NOT NULL);
INSERT INTO write_probe VALUES (now());

-- Migration 4 built their replacements.
DROP INDEX idempotency_keys_by_age, tasks_due;

ALTER TABLE lanes RENAME TO endpoint_leases;
ALTER INDEX lanes_pkey RENAME TO endpoint_leases_pkey;
ALTER INDEX lanes_by_worker RENAME TO endpoint_leases_by_worker;
ALTER INDEX lanes_unheld RENAME TO endpoint_leases_unassigned;
ALTER TABLE workers RENAME lanes TO endpoint_count;

ALTER TABLE arrivals RENAME TO notification_outbox;
ALTER INDEX arrivals_pkey RENAME TO notification_outbox_pkey;
ALTER INDEX arrivals_by_age RENAME TO notification_outbox_by_age;

ALTER TABLE pending RENAME copy TO send_number;
ALTER TABLE pending RENAME track TO queue_class;
ALTER TABLE application_rates RENAME booked_until TO reserved_until;
ALTER TABLE messages RENAME unpacked_size TO uncompressed_size;
ALTER TABLE endpoints RENAME loss_noticed_at TO dead_letter_notified_at;
ALTER INDEX endpoints_troubled RENAME TO endpoints_unhealthy;

-- This also stops an earlier release's task runner, whose steps would fail until it marked each recovery as failed.
ALTER TABLE tasks RENAME failures TO failure_count;

ALTER TABLE tallies RENAME TO counter_deltas;
ALTER INDEX tallies_by_age RENAME TO counter_deltas_by_age;
ALTER TABLE endpoint_hours RENAME TO endpoint_hourly_stats;
ALTER INDEX endpoint_hours_pkey RENAME TO endpoint_hourly_stats_pkey;
ALTER TABLE tenant_hours RENAME TO tenant_hourly_stats;
ALTER INDEX tenant_hours_pkey RENAME TO tenant_hourly_stats_pkey;

ALTER FUNCTION note_secret_key RENAME TO register_secret_key;
ALTER TRIGGER sealed ON signing_keys RENAME TO register_secret_key;
ALTER TRIGGER sealed ON endpoints RENAME TO register_secret_key;
ALTER TRIGGER sealed ON sources RENAME TO register_secret_key;

-- The trigger's argument is the column's name, so it must be created again.
DROP TRIGGER sealed ON idempotency_keys;
ALTER TABLE idempotency_keys RENAME reply TO response;
CREATE TRIGGER register_secret_key AFTER UPDATE OF response ON idempotency_keys
    FOR EACH ROW WHEN (NEW.response IS NOT NULL) EXECUTE FUNCTION register_secret_key('response');
