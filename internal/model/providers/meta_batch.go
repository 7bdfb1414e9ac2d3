package providers

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// Each update repeats its envelope, so splitting is bounded. Meta documents at most 1,000 updates in a batch.
const (
	maxUpdateCount = 25_000
	// The updates of a body may total maxExpansion times its size, and at most maxSplitBytes.
	maxExpansion  = 16
	maxSplitBytes = 16 << 20
)

// batchSplitter collects the updates of one notification. Its methods return false once a limit is exceeded.
type batchSplitter struct {
	object         string
	updates        []Update
	remainingBytes int
}

// splitNotification returns each update of a Meta notification in an envelope of its own. It returns nil if body is
// not a notification or exceeds the limits.
func splitNotification(body []byte) []Update {
	if !jsontext.Value(body).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return nil
	}
	root := gjson.ParseBytes(body)
	splitter := batchSplitter{object: root.Get("object").String(), remainingBytes: min(maxExpansion*len(body), maxSplitBytes)}
	outer := envelope{}.enterObject(root, "entry").enterArray("entry")
	for _, entry := range iterateItems(root, findArrays(root, "entry")...) {
		if !splitter.splitEntry(outer, entry) {
			return nil
		}
	}
	return splitter.updates
}

func (s *batchSplitter) splitEntry(outer envelope, entry gjson.Result) bool {
	arrays := findArrays(entry, "changes", "messaging", "standby")
	if len(arrays) == 0 {
		body := outer.wrap(entry.Raw)
		return s.addUpdate(body, hashIdentity(body))
	}
	inner, entryID := outer.enterObject(entry, arrays...), entry.Get("id").String()
	for name, item := range iterateItems(entry, arrays...) {
		var withinLimits bool
		if name == "changes" {
			withinLimits = s.splitChange(inner.enterArray(name), entryID, item)
		} else {
			// A Messenger or Instagram event has its own timestamp. entry.time is that of the batch.
			withinLimits = s.addUpdate(inner.enterArray(name).wrap(item.Raw), hashIdentity(item.Raw, s.object, entryID, name))
		}
		if !withinLimits {
			return false
		}
	}
	return true
}

func (s *batchSplitter) splitChange(outer envelope, entryID string, change gjson.Result) bool {
	field, value := change.Get("field").String(), change.Get("value")
	arrays := findArrays(value, "messages", "statuses", "message_echoes")
	if field == "messages" { // in other fields, errors describes its sibling members
		arrays = append(arrays, findArrays(value, "errors")...)
	}
	if s.object != "whatsapp_business_account" || len(arrays) == 0 {
		// Only entry.time distinguishes two equal changes, so the identity covers the envelope.
		body := outer.wrap(change.Raw)
		return s.addUpdate(body, hashIdentity(body))
	}

	replaced := slices.Concat(arrays, findArrays(value, "contacts"))
	inner := outer.enterObject(change, "value").enterMember("value").enterObject(value, replaced...)
	// contacts depends on the rest of the batch, so it is no part of an update's identity.
	identity := envelope{}.enterObject(value, append(replaced, "contacts")...)
	contacts := indexContacts(value, arrays)
	for name, item := range iterateItems(value, arrays...) {
		member := envelope{}.enterArray(name).wrap(item.Raw)
		var updateID string
		if name != "errors" { // an error has no id or timestamp, so a recurrence equals a retry
			updateID = hashIdentity(identity.wrap(member), s.object, entryID, field)
		}
		if !s.addUpdate(inner.wrap(contacts.formatMember(item)+member), updateID) {
			return false
		}
	}
	return true
}

func (s *batchSplitter) addUpdate(body, updateID string) bool {
	update := Update{ID: updateID, Body: []byte(body)}
	update.Type = normalizeEventType(readMetaType(update.Body))
	s.updates = append(s.updates, update)
	s.remainingBytes -= len(body)
	return s.remainingBytes >= 0 && len(s.updates) <= maxUpdateCount
}

// hashIdentity returns an eventId for a JSON document within scope, ignoring white space, escapes and member order.
func hashIdentity(document string, scope ...string) string {
	canonical := jsontext.Value(document)
	if canonical.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false)) != nil {
		canonical = jsontext.Value(document) // invalid Unicode has no canonical form
	}
	return "meta." + hashSHA256(append(fmt.Appendf(nil, "%q", scope), canonical...))
}
