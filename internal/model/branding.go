package model

import "encoding/base64"

// Branding is the appearance of a tenant's portal and the origins that may embed it. A zero value is the default.
type Branding struct {
	// DisplayName is empty for the tenant's name.
	DisplayName string
	// Color is written as #rrggbb.
	Color string
	Logo  Image
	// EmbedOrigins may show the portal in an iframe.
	EmbedOrigins []string
}

// Image is an uploaded image, unmodified.
type Image struct {
	MediaType string
	Content   []byte
}

// DataURL returns the image as a data: URL, or "" if there is no image.
func (i Image) DataURL() string {
	if len(i.Content) == 0 {
		return ""
	}
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Content)
}
