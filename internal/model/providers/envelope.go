package providers

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// envelope is the JSON text before and after a position in a document. Values keep their original bytes.
type envelope struct{ prefix, suffix string }

func (e envelope) wrap(content string) string { return e.prefix + content + e.suffix }

// enterObject returns the envelope around the members of object that have one of names. At least one must exist.
func (e envelope) enterObject(object gjson.Result, names ...string) envelope {
	var before, after strings.Builder
	found := false
	for key, value := range object.ForEach {
		switch {
		case slices.Contains(names, key.Str):
			found = true
		case found:
			after.WriteString("," + key.Raw + ":" + value.Raw)
		default:
			before.WriteString(key.Raw + ":" + value.Raw + ",")
		}
	}
	return envelope{e.prefix + "{" + before.String(), after.String() + "}" + e.suffix}
}

// enterMember returns the envelope around the value of a member with this name.
func (e envelope) enterMember(name string) envelope {
	return envelope{e.prefix + `"` + name + `":`, e.suffix}
}

// enterArray returns the envelope around the only item of an array member with this name.
func (e envelope) enterArray(name string) envelope {
	return envelope{e.enterMember(name).prefix + "[", "]" + e.suffix}
}

// findArrays returns those of names that are non-empty array members of object.
func findArrays(object gjson.Result, names ...string) (found []string) {
	for _, name := range names {
		if member := object.Get(name); object.IsObject() && member.IsArray() && member.Get("0").Exists() {
			found = append(found, name)
		}
	}
	return found
}

// iterateItems yields the items of the named array members of object, each with the name of its array.
func iterateItems(object gjson.Result, names ...string) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		for _, name := range names {
			for _, item := range object.Get(name).ForEach {
				if !yield(name, item) {
					return
				}
			}
		}
	}
}
