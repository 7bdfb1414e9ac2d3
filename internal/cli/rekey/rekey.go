// Package rekey implements `surehook rekey`, which completes a rotation of the secret key without downtime.
package rekey

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

const (
	batchSize = 500
	// lockedRowDelay is the wait before retrying rows that another transaction has locked.
	lockedRowDelay = 50 * time.Millisecond
)

// Progress receives the number of re-encrypted values of a kind, once that kind is complete.
type Progress func(kind string, count int)

// Print calls Run and writes its progress and result to out.
func Print(ctx context.Context, components *app.Components, out io.Writer) error {
	retired, err := Run(ctx, components.Pools.Requests, components.Config, func(kind string, count int) {
		fmt.Fprintf(out, "Re-encrypted %s: %d\n", kind, count)
	})
	for _, key := range retired {
		fmt.Fprintf(out, "Retired the key whose id is %s.\n", key)
	}
	if err == nil {
		fmt.Fprintf(out, "The database needs only the key whose id is %x, which is SUREHOOK_SECRET_KEY.\n", components.Keys.Primary())
	}
	return err
}

// Run re-encrypts with the primary key every value that another key encrypted, and returns the ids of the keys that the
// database no longer needs. It may be interrupted and run again.
func Run(ctx context.Context, db store.Querier, config *configdb.Store, progress Progress) (retired []string, err error) {
	run := id.New()
	if err := config.MarkOldKeys(ctx, db, run); err != nil {
		return nil, err
	}
	for _, column := range configdb.ListEncryptedColumns() {
		count, err := reencryptColumn(ctx, db, config, column)
		if err != nil {
			return nil, fmt.Errorf("re-encrypt %s: %w", column.Description, err)
		}
		progress(column.Description, count)
	}
	retired, kept, err := config.RetireKeys(ctx, db, run)
	if err == nil && len(kept) > 0 {
		err = fmt.Errorf("a process is still encrypting with the key whose id is %s: "+
			"give every process the new SUREHOOK_SECRET_KEY, then run rekey again", strings.Join(kept, " and "))
	}
	return retired, err
}

func reencryptColumn(ctx context.Context, db store.Querier, config *configdb.Store, column configdb.EncryptedColumn) (total int, _ error) {
	for from := (id.ID{}); ; {
		batch, err := config.ListOldCiphertexts(ctx, db, column, from, batchSize)
		if err != nil || len(batch) == 0 {
			return total, err
		}
		stored, err := config.Reencrypt(ctx, db, column, batch)
		if err != nil {
			return total, err
		}
		total += stored
		if stored == len(batch) {
			from = batch[len(batch)-1].Owner
		} else if err := clock.Sleep(ctx, lockedRowDelay); err != nil {
			return total, err
		}
	}
}
