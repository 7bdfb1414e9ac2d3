package importer

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// Action is what the import did with a resource or, in a dry run, would do.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	// Skipped is deliberately not copied. Failed was rejected by a server.
	Skipped Action = "skipped"
	Failed  Action = "failed"
)

// Entry is the report on one resource. It contains no secret.
type Entry struct {
	Kind string `json:"kind"`
	// App is the target uid of an endpoint's application.
	App string `json:"app,omitzero"`
	// Name is the resource's uid or name on the target.
	Name     string `json:"name"`
	SourceID string `json:"sourceId,omitzero"`
	ID       string `json:"id,omitzero"`
	Action   Action `json:"action"`
	// Changed names the fields of an update.
	Changed []string `json:"changed,omitzero"`
	Notes   []string `json:"notes,omitzero"`
	// Problems describe what was not copied and requires manual action.
	Problems []string `json:"problems,omitzero"`
}

func (e *Entry) addNote(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

func (e *Entry) addProblem(format string, args ...any) {
	e.Problems = append(e.Problems, fmt.Sprintf(format, args...))
}

// planAction sets entry.Action, and reports whether a write is needed.
func (im *importer) planAction(entry *Entry, exists bool, changed []string) bool {
	switch {
	case !exists:
		entry.Action = Created
	case len(changed) > 0:
		entry.Action, entry.Changed = Updated, changed
	default:
		entry.Action = Unchanged
	}
	return entry.Action != Unchanged && !im.DryRun
}

// finishEntry reports entry, unless err is not specific to its resource, in which case it returns err.
func (im *importer) finishEntry(entry Entry, err error) error {
	if hasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity) {
		entry.Action, entry.Changed = Failed, nil
		entry.addProblem("%v", err)
	} else if err != nil {
		return fmt.Errorf("%s %s: %w", entry.Kind, entry.Name, err)
	}
	return im.emit(entry)
}

func (im *importer) emit(entry Entry) error {
	im.reportMu.Lock()
	defer im.reportMu.Unlock()
	return im.report(entry)
}

// diffFields returns the names of the JSON fields in which a and b differ.
func diffFields[Request any](a, b Request) []string {
	first, second := encodeFields(a), encodeFields(b)
	names := slices.AppendSeq(slices.Collect(maps.Keys(first)), maps.Keys(second))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return bytes.Equal(first[name], second[name]) })
}

// encodeFields returns the canonical JSON of each field. It is empty if request cannot be encoded, so the request
// counts as changed and fails when it is sent.
func encodeFields[Request any](request Request) (members map[string]jsontext.Value) {
	if encoded, err := json.Marshal(request, json.Deterministic(true)); err == nil {
		_ = json.Unmarshal(encoded, &members)
	}
	for name, value := range members {
		_ = value.Format(jsontext.ReorderRawObjects(true))
		members[name] = value
	}
	return members
}
