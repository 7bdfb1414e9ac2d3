package store

import "github.com/surehook/surehook/internal/model/id"

// erasureLockCount bounds the locks of one transaction, since Postgres's lock table has a fixed size.
const erasureLockCount = 64

// GetErasureLockKey returns the second key of an application's LockErasure. A transaction that erases payloads holds
// the lock exclusively, and one that records attempts tries to hold it shared.
func GetErasureLockKey(app id.ID) int32 { return int32(app[len(app)-1] % erasureLockCount) }

// EraseResponseSQL starts an UPDATE that removes the receiver's text from attempts: the response body, and the
// Location header that the cause of a redirect quotes.
const EraseResponseSQL = `UPDATE attempts SET response = NULL,
	cause = CASE failure WHEN 'redirect' THEN 'The endpoint answered ' || status_code || '. Redirects are not followed.' ELSE cause END`
