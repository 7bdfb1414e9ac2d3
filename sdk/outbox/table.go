package outbox

import (
	_ "embed"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Table names an outbox, as name or schema.name. Case matters.
type Table string

// DefaultTable is the outbox that `surehook relay` reads by default.
const DefaultTable Table = "surehook_outbox"

//go:embed schema.sql
var schema string

// Schema returns the SQL that creates the outbox, for your migrations. It is safe to run again.
func (t Table) Schema() string { return t.Expand(schema) }

// Expand replaces {outbox} in statement with the table's quoted name, and {lease} with that of the relays' lease table.
func (t Table) Expand(statement string) string {
	quote := func(name Table) string { return pgx.Identifier(strings.Split(string(name), ".")).Sanitize() }
	unqualified := t[strings.LastIndexByte(string(t), '.')+1:]
	return strings.NewReplacer(
		"{outbox}", quote(t), "{lease}", quote(t+"_lease"),
		"{waiting}", quote(unqualified+"_waiting"), "{set_aside}", quote(unqualified+"_set_aside"),
	).Replace(statement)
}
