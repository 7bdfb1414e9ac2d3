// Package migrations embeds the database schema. Files are numbered from 1 without gaps, and apply in that order.
//
// A plain SQL file runs in one transaction. A file that builds indexes concurrently starts with goose's annotations
// "-- +goose NO TRANSACTION" and "-- +goose Up". It runs again from the start after a crash, so it must be idempotent
// and compatible with the previous release: see 0004_concurrent_indexes.sql.
//
// A migration that breaks earlier releases sets schema_version.minimum to its own number.
package migrations

import "embed"

// Files holds one SQL file for each schema version.
//
//go:embed *.sql
var Files embed.FS
