package model

import (
	"slices"

	"github.com/surehook/surehook/internal/model/id"
)

// IDRange is the half-open interval [From, Below) of message ids. A task uses it as its checkpoint.
type IDRange struct {
	From, Below id.ID
}

// Empty reports whether no id lies within the range.
func (r IDRange) Empty() bool { return id.Compare(r.From, r.Below) >= 0 }

// Contains reports whether the message lies within the range.
func (r IDRange) Contains(message id.ID) bool {
	return id.Compare(r.From, message) <= 0 && id.Compare(message, r.Below) < 0
}

func (r IDRange) Intersect(other IDRange) IDRange {
	return IDRange{
		From:  slices.MaxFunc([]id.ID{r.From, other.From}, id.Compare),
		Below: slices.MinFunc([]id.ID{r.Below, other.Below}, id.Compare),
	}
}

// After returns the part of the range that follows message.
func (r IDRange) After(message id.ID) IDRange {
	for i := len(message) - 1; i >= 0; i-- {
		message[i]++
		if message[i] != 0 {
			break
		}
	}
	return IDRange{From: message, Below: r.Below}
}
