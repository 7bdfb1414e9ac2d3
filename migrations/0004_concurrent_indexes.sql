-- +goose NO TRANSACTION
-- +goose Up

-- Builds indexes without blocking writes. Each is dropped first, because an interrupted build leaves an invalid index.

-- Deleting an application finds the keys of its sends by message, and its other keys by app_id. A message's id starts
-- with its time, so that index also expires the keys of sends, and a send still maintains two indexes on this table.
ALTER TABLE idempotency_keys ADD IF NOT EXISTS app_id uuid;
DROP INDEX CONCURRENTLY IF EXISTS idempotency_responses_by_age;
CREATE INDEX CONCURRENTLY idempotency_responses_by_age ON idempotency_keys (created_at) WHERE message_id IS NULL;
DROP INDEX CONCURRENTLY IF EXISTS idempotency_keys_by_message;
CREATE INDEX CONCURRENTLY idempotency_keys_by_message ON idempotency_keys (message_id) WHERE message_id IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS idempotency_keys_by_app;
CREATE INDEX CONCURRENTLY idempotency_keys_by_app ON idempotency_keys (app_id) WHERE app_id IS NOT NULL;

-- Task runners rotate by tenant. Email has its own runner, so neither runner scans the other's tasks.
DROP INDEX CONCURRENTLY IF EXISTS tasks_due_by_tenant;
CREATE INDEX CONCURRENTLY tasks_due_by_tenant ON tasks ((kind = 'notice.email'), tenant_id, due_at) WHERE status = 'running';

-- For the limit on the running tasks of one kind for one endpoint, or for one application if the state names no endpoint.
DROP INDEX CONCURRENTLY IF EXISTS tasks_running_by_endpoint;
CREATE INDEX CONCURRENTLY tasks_running_by_endpoint ON tasks (app_id, kind, (coalesce(state->>'Endpoint', '')), id) WHERE status = 'running';
