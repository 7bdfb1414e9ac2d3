package applications

import (
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
)

// Upsert implements PUT: it replaces the resource called Name, or creates it if Name is an unused uid.
type Upsert[T any] struct {
	Name   string
	Prefix id.Prefix
	// UID points to the uid in the body. Run defaults it before calling Replace or Create.
	UID *string
	// AuthorizeCreate checks permission before the body is validated.
	AuthorizeCreate func() error
	Replace, Create func() (T, error)
}

// Run returns the stored resource, and whether it was created.
func (u Upsert[T]) Run() (stored T, created bool, err error) {
	// The uid defaults to Name, so that repeating the request finds the same resource.
	byUID := model.CheckUID(u.Name, u.Prefix) == nil
	if byUID && *u.UID == "" {
		*u.UID = u.Name
	}
	stored, err = u.Replace()
	if !apperr.Is(err, apperr.NotFound) || !byUID {
		return stored, false, err
	}
	if err := u.AuthorizeCreate(); err != nil {
		return stored, false, err
	}
	if *u.UID != u.Name {
		return stored, false, apperr.NewInvalidField("uid", "must be %q, as in the path, to create it", u.Name)
	}
	stored, err = u.Create()
	if apperr.Is(err, apperr.Conflict) { // another request was first
		stored, err = u.Replace()
		return stored, false, err
	}
	return stored, true, err
}
