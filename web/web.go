// Package web mounts the portal and the console.
package web

import (
	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/service"
	"github.com/surehook/surehook/web/console"
	"github.com/surehook/surehook/web/portal"
	"github.com/surehook/surehook/web/ui"
)

// New returns the handler of all pages, for a server that users reach at publicURL.
func New(services *service.Services, publicURL string, pipeline httpserver.Pipeline) *ui.Server {
	server := ui.NewServer(services, publicURL, pipeline, portal.Templates, console.Templates)
	portal.Mount(server, services)
	console.Mount(server, services, publicURL)
	return server
}
