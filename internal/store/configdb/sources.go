package configdb

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/model/providers"
	"github.com/surehook/surehook/internal/store"
)

// Source is an application of kind source, with its secrets and counts.
type Source struct {
	model.Application
	SourceSecrets
	Counts SourceCounts
}

// SourceSecrets are the parts of a source that are encrypted at rest. The tags are the stored format.
type SourceSecrets struct {
	Config providers.Config `json:"config"`
	// Token ends the ingest URL.
	Token     string                    `json:"token"`
	OldTokens []providers.RetiredSecret `json:"oldTokens,omitempty"`
}

// SourceCounts counts the requests to a source's ingest URL by result.
type SourceCounts struct {
	Accepted, Repeated, Rejected, TooLarge int64
	LastAcceptedAt, LastRejectedAt         time.Time
	// LastRejection is the reason for the latest of Rejected.
	LastRejection string
}

const selectSources = `SELECT ` + applicationColumns + `, s.config, s.accepted, s.repeated, s.rejected, s.too_large,
	s.last_accepted_at, s.last_rejected_at, s.last_rejection FROM applications a JOIN sources s ON s.app_id = a.id WHERE `

func (s *Store) scanSource(row pgx.CollectableRow) (source Source, err error) {
	var ciphertext []byte
	c := &source.Counts
	if err := row.Scan(append(applicationTargets(&source.Application), &ciphertext, &c.Accepted, &c.Repeated, &c.Rejected, &c.TooLarge,
		store.NullTime(&c.LastAcceptedAt), store.NullTime(&c.LastRejectedAt), &c.LastRejection)...); err != nil {
		return source, err
	}
	plaintext, err := s.keys.Decrypt(ciphertext, source.ID[:])
	if err != nil {
		return source, fmt.Errorf("decrypt the configuration of %s: %w", source.PublicID(), err)
	}
	err = json.Unmarshal(plaintext, &source.SourceSecrets)
	return source, err
}

// GetSource returns a source inside the scope.
func (s *Store) GetSource(ctx context.Context, db store.Querier, scope model.Scope, name string) (Source, error) {
	var args store.Args
	sql := selectSources + buildAppCondition(scope, model.SourceApp(name), &args)
	return store.QueryOne(ctx, db, "source", s.scanSource, sql, args...)
}

// GetSourceByID returns a live source of any tenant.
func (s *Store) GetSourceByID(ctx context.Context, db store.Querier, source id.ID) (Source, error) {
	return store.QueryOne(ctx, db, "source", s.scanSource, selectSources+`a.id = $1 AND a.deleted_at IS NULL`, source)
}

// ListSources lists the sources inside the scope.
func (s *Store) ListSources(ctx context.Context, db store.Querier, scope model.Scope, page model.PageRequest) (model.Page[Source], error) {
	var args store.Args
	sql := selectSources + buildScopeCondition(scope, model.Source, &args)
	return store.PaginateByID(ctx, db, page, "a.id", func(source Source) id.ID { return source.ID }, s.scanSource, sql, args)
}

// SaveSource stores the secrets of a source whose application has just been created or revised.
func (s *Store) SaveSource(ctx context.Context, tx *store.Tx, source Source) error {
	plaintext, err := json.Marshal(source.SourceSecrets)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO sources (app_id, config) VALUES ($1, $2) ON CONFLICT (app_id) DO UPDATE SET config = excluded.config`,
		source.ID, s.keys.Encrypt(plaintext, source.ID[:]))
	return err
}

// EraseSource removes the secrets of a deleted source ahead of the rest of its data.
func (s *Store) EraseSource(ctx context.Context, tx *store.Tx, source id.ID) error {
	_, err := tx.Exec(ctx, `DELETE FROM sources WHERE app_id = $1`, source)
	return err
}

// AddSourceCounts adds to the counts of those sources that still exist, in one transaction.
func (s *Store) AddSourceCounts(ctx context.Context, db store.Querier, counts map[id.ID]*SourceCounts) error {
	batch := &pgx.Batch{}
	for _, source := range slices.SortedFunc(maps.Keys(counts), id.Compare) {
		c := counts[source]
		batch.Queue(`
			UPDATE sources SET accepted = accepted + $2, repeated = repeated + $3, rejected = rejected + $4, too_large = too_large + $5,
				last_accepted_at = greatest(last_accepted_at, $6), last_rejected_at = greatest(last_rejected_at, $7),
				last_rejection = CASE WHEN $7 >= coalesce(last_rejected_at, $7) THEN $8 ELSE last_rejection END
			WHERE app_id = $1`,
			source, c.Accepted, c.Repeated, c.Rejected, c.TooLarge, store.NullTime(&c.LastAcceptedAt), store.NullTime(&c.LastRejectedAt), c.LastRejection)
	}
	return db.Send(ctx, batch)
}
