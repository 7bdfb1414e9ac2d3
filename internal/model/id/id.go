// Package id generates and formats identifiers: 128 bits that sort by time.
package id

import (
	"bytes"
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"strings"
	"sync/atomic"
	"time"
)

// ID is 56 bits of Unix microseconds followed by 72 random bits. Postgres keeps it as a uuid.
type ID [16]byte

const (
	timeBytes = 7
	maxMicros = 1<<(8*timeBytes) - 1
)

// Max sorts after every other ID. The zero ID sorts before them.
var Max = ID(bytes.Repeat([]byte{0xff}, len(ID{})))

// maxLead is how far a Generator runs ahead of its input to keep IDs ascending.
const maxLead = time.Second

// Generator makes ascending IDs. The zero value is ready, and safe for concurrent use.
type Generator struct{ lastMicros atomic.Int64 }

// Next returns an ID for the time now that sorts after the previous one, unless now has stepped back by more than
// maxLead. In that case the previous time was wrong, and following it would make every later ID wrong too.
func (g *Generator) Next(now time.Time) ID {
	for {
		last, next := g.lastMicros.Load(), now.UnixMicro()
		if last-next < maxLead.Microseconds() {
			next = max(next, last+1)
		}
		if g.lastMicros.CompareAndSwap(last, next) {
			return At(time.UnixMicro(next))
		}
	}
}

var localGenerator Generator

// New returns an ID from the local clock. An ID whose time or order matters comes from clock.Clock.NewID instead.
func New() ID { return localGenerator.Next(time.Now()) }

// At returns a random ID whose time is t.
func At(t time.Time) ID {
	result := Floor(t)
	_, _ = rand.Read(result[timeBytes:]) // documented never to fail
	return result
}

// Floor returns the lowest ID whose time is t, which turns a range of times into a range of IDs.
func Floor(t time.Time) ID {
	var floor ID
	binary.BigEndian.PutUint64(floor[:], uint64(min(max(t.UnixMicro(), 0), maxMicros))<<8)
	return floor
}

// Time is when the ID was made, in UTC.
func (i ID) Time() time.Time {
	return time.UnixMicro(int64(binary.BigEndian.Uint64(i[:]) >> 8)).UTC()
}

// IsZero reports whether the ID is unset.
func (i ID) IsZero() bool { return i == ID{} }

// Compare orders IDs as Postgres does.
func Compare(a, b ID) int { return bytes.Compare(a[:], b[:]) }

// Prefix starts the text form of an ID and identifies the resource type.
type Prefix string

// The prefixes that users see.
const (
	Tenant      Prefix = "tnt_"
	APIKey      Prefix = "key_"
	PortalToken Prefix = "ptk_"
	ConsoleLink Prefix = "lnk_"
	Application Prefix = "app_"
	Source      Prefix = "src_"
	Endpoint    Prefix = "ep_"
	Message     Prefix = "msg_"
	Attempt     Prefix = "atmpt_"
	Task        Prefix = "qtask_"
	AuditEntry  Prefix = "aud_"
	Worker      Prefix = "wrk_"
	Request     Prefix = "req_"
)

// The alphabet is in ASCII order, so that texts sort as their IDs do.
var encoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

const encodedLength = 26

// Format returns the text that users see for i.
func (p Prefix) Format(i ID) string {
	var digits [encodedLength]byte
	encoding.Encode(digits[:], i[:])
	return string(p) + string(digits[:])
}

// Parse is the inverse of Format. Each ID has exactly one text.
func (p Prefix) Parse(text string) (ID, bool) {
	digits, found := strings.CutPrefix(text, string(p))
	if !found || len(digits) != encodedLength {
		return ID{}, false
	}
	var parsed ID
	if _, err := encoding.Decode(parsed[:], []byte(digits)); err != nil || p.Format(parsed) != text {
		return ID{}, false
	}
	return parsed, true
}
