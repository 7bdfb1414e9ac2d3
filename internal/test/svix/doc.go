// Package svix checks that Svix's own JavaScript client works against Surehook unchanged.
package svix
