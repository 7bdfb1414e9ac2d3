package ui

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"html/template"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/model/apperr"
)

// Shell is the document that a browser loads first. It contains nothing that requires a token.
type Shell struct {
	// Kind is "portal" or "console", and HomePath is the prefix for which the token is stored. Without them no script runs.
	Kind, HomePath string
	Site           Site
	Palette        template.CSS
	EmbedOrigins   []string
}

// ServeShell responds with the shell and its content security policy.
func (s *Server) ServeShell(c echo.Context, shell Shell) error {
	return s.writeShell(c, http.StatusOK, shell, nil)
}

func (s *Server) writeShell(c echo.Context, status int, shell Shell, shownError *errorPage) error {
	document, err := s.Render("shell", struct {
		Shell
		Error               *errorPage
		AssetsPath, Version string
		Scripts             []string
	}{shell, shownError, s.RootPath + "/assets/" + s.assets.version, s.assets.version, s.assets.scripts})
	if err != nil {
		return err
	}
	paletteHash := sha256.Sum256([]byte(shell.Palette))
	c.Response().Header().Set("Content-Security-Policy", strings.Join([]string{
		"default-src 'none'", "script-src 'self'", "style-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(paletteHash[:]) + "'",
		"img-src 'self' data:", "connect-src 'self'", "base-uri 'none'", "form-action 'none'", "require-trusted-types-for 'script'",
		"trusted-types server-html", "frame-ancestors " + cmp.Or(strings.Join(shell.EmbedOrigins, " "), "'none'"),
	}, "; "))
	return c.HTML(status, string(document))
}

// serveErrorShell handles unknown paths, and errors that occur without a RequestContext.
func (s *Server) serveErrorShell(err error, c echo.Context) {
	if c.Response().Committed {
		return // the client disconnected during the response
	}
	appErr := apperr.From(err)
	if _, isRoutingError := errors.AsType[*echo.HTTPError](err); isRoutingError {
		appErr = apperr.NewNotFound("page")
	}
	httpserver.RecordError(c, appErr)
	page := newErrorPage(appErr)
	_ = s.writeShell(c, page.Status, Shell{}, &page) // this is the last error handler
}

//go:embed assets templates
var embeddedFiles embed.FS

// CacheImmutable is the Cache-Control of a URL that contains a hash of its content.
const CacheImmutable = "public, max-age=31536000, immutable"

// assets are served under one hash of all files, so that the scripts can import one another by unhashed names.
type assets struct {
	version string
	files   map[string][]byte
	scripts []string
}

// loadAssets joins the style sheets, in the order of their names, into app.css.
func loadAssets() assets {
	a, hash := assets{files: map[string][]byte{}}, sha256.New()
	paths, _ := fs.Glob(embeddedFiles, "assets/*/*") // the pattern is valid
	for _, file := range paths {
		content, _ := embeddedFiles.ReadFile(file) // it was just listed
		name := path.Base(file)
		switch path.Ext(name) {
		case ".css":
			name = "app.css"
		case ".js":
			a.scripts = append(a.scripts, name)
		}
		a.files[name] = append(a.files[name], content...)
		hash.Write(content)
	}
	a.version = hex.EncodeToString(hash.Sum(nil)[:6])
	return a
}

func (a assets) serveFile(c echo.Context) error {
	content, found := a.files[c.Param("*")]
	if !found {
		return echo.ErrNotFound
	}
	// During an upgrade the URL may have another node's version. Such a response must not be cached.
	if c.Param("version") == a.version {
		c.Response().Header().Set("Cache-Control", CacheImmutable)
	}
	return c.Blob(http.StatusOK, mime.TypeByExtension(path.Ext(c.Param("*"))), content)
}
