package cli

import "slices"

// ValueOf dereferences an optional field of the API, or returns the zero value if it is nil.
func ValueOf[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}

// Optional returns a pointer to value, or nil if it is the zero value of an unset flag.
func Optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// ParseStatus returns the API's number for a delivery status, or nil if name is not one.
func ParseStatus(name string) *int {
	number := slices.Index([]string{"success", "pending", "fail", "sending", "canceled"}, name)
	if number < 0 {
		return nil
	}
	return &number
}
