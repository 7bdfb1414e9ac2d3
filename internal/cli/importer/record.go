package importer

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// record is an object from the source, with the names of its non-null members that T has no field for.
type record[T any] struct {
	value         T
	unknownFields []string
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *record[T]) UnmarshalJSON(data []byte) error {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(data, &members); err != nil {
		return err
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		delete(members, name)
	}
	maps.DeleteFunc(members, func(_ string, member jsontext.Value) bool { return member.Kind() == 'n' })
	r.unknownFields = slices.Sorted(maps.Keys(members))
	return json.Unmarshal(data, &r.value)
}

// reportUnknownFields adds a problem to entry for each of names that Options.Ignore lacks, and returns those names.
// It omits their values, which may be secrets.
func (im *importer) reportUnknownFields(entry *Entry, owner string, names []string) (reported []string) {
	for _, name := range names {
		if !slices.Contains(im.Ignore, name) {
			entry.addProblem("the %s has the field %s, which Surehook does not support; --ignore %[2]s imports without it", owner, name)
			reported = append(reported, name)
		}
	}
	return reported
}

// buildPatch returns the PATCH body that sets the changed fields to their values in desired, and clears those that it lacks.
func buildPatch[Patch, Request any](desired Request, changed []string) (patch Patch, _ error) {
	values, members := encodeFields(desired), map[string]jsontext.Value{}
	for _, name := range changed {
		members[name] = values[name] // nil encodes as null
	}
	encoded, err := json.Marshal(members)
	if err != nil {
		return patch, err
	}
	err = json.Unmarshal(encoded, &patch)
	return patch, err
}
