package api

import (
	"encoding/json/jsontext"
	"slices"
)

// bodyMembers holds the top-level members of a request body, to distinguish an absent field from a null one.
type bodyMembers map[string]jsontext.Value

// withMembers is withBody for a handler that also needs the members of the body.
func withMembers[In any](handle func(*request, In, bodyMembers) (response, error)) handler {
	return withBody(func(r *request, in In) (response, error) {
		members, err := decode[bodyMembers](r)
		if err != nil {
			return response{}, err
		}
		return handle(r, in, members)
	})
}

func (m bodyMembers) has(name string) bool { return m[name] != nil }

func (m bodyMembers) isNull(name string) bool { return m[name].Kind() == 'n' }

// keepIfAbsent implements PUT for a field that the models of Svix's clients lack. Such a client cannot write back
// what it read, so target gets the stored value unless the body has the field, under any of its names.
func keepIfAbsent[T any](target *T, stored T, members bodyMembers, names ...string) {
	if !slices.ContainsFunc(names, members.has) {
		*target = stored
	}
}
