package ui

import (
	"html/template"
	"mime"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/model/apperr"
)

// versionHeader lets a page that was loaded before an upgrade detect that its assets are outdated.
const versionHeader = "Surehook-Assets"

// actionResult is the JSON response that assets/js/request.js reads.
type actionResult struct {
	// Redirect is the next page. If it is empty, the script refreshes the current one.
	Redirect string `json:"go,omitempty"`
	Notice   string `json:"notice,omitempty"`
	Error    string `json:"error,omitempty"`
	// FieldErrors are shown beside the controls of the same names.
	FieldErrors []fieldError `json:"problems,omitempty"`
}

type fieldError struct {
	Field  string `json:"field"`
	Reason string `json:"reason"`
}

// Redirect makes the script load href.
func (rc *RequestContext) Redirect(href string) error { return rc.RespondResultAt(nil, "", href) }

// RespondResult returns err if it is not nil. Otherwise the script refreshes the page and shows notice.
func (rc *RequestContext) RespondResult(err error, notice string) error {
	return rc.RespondResultAt(err, notice, "")
}

// RespondResultAt is RespondResult with a redirect to href.
func (rc *RequestContext) RespondResultAt(err error, notice, href string) error {
	if err != nil {
		return err
	}
	return rc.Echo.JSON(http.StatusOK, actionResult{Redirect: href, Notice: notice})
}

// RenderFragment responds with a template, without the layout.
func (rc *RequestContext) RenderFragment(name string, data any) error {
	return rc.respondHTML(http.StatusOK, name, data, nil)
}

// RenderPage responds with a template inside the layout.
func (rc *RequestContext) RenderPage(name string, data any) error {
	return rc.respondHTML(http.StatusOK, name, data, rc.RenderLayout)
}

// respondHTML writes within the memory budget, which interrupts a client that stops reading.
func (rc *RequestContext) respondHTML(status int, name string, data any, renderLayout func(template.HTML) (template.HTML, error)) error {
	content, err := rc.server.Render(name, data)
	if err == nil && renderLayout != nil {
		content, err = renderLayout(content)
	}
	if err != nil {
		return err
	}
	if err := rc.Memory.ReserveResponse(len(content)); err != nil {
		return err
	}
	rc.Echo.Response().Header().Set("Content-Type", echo.MIMETextHTMLCharsetUTF8)
	rc.Echo.Response().WriteHeader(status)
	rc.Memory.WriteResponse([]byte(content))
	return nil
}

// SetAttachment makes the response a download.
func (rc *RequestContext) SetAttachment(filename string) {
	header := rc.Echo.Response().Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
}

// errorPage is an error in the words that users read.
type errorPage struct {
	*RequestContext
	Status        int
	Title, Detail string
}

func newErrorPage(err *apperr.Error) errorPage {
	newPage := func(title, detail string) errorPage {
		return errorPage{Status: httpserver.GetStatus(err.Code), Title: title, Detail: FormatSentence(detail)}
	}
	switch err.Code {
	case apperr.Unauthenticated:
		return newPage("This link no longer works", err.Detail)
	case apperr.Forbidden:
		detail := err.Detail
		if err.DeniedAction != "" {
			detail = "Your link may not " + err.DeniedAction
		}
		return newPage("You don’t have access to this", detail)
	case apperr.NotFound:
		return newPage(Capitalize(err.Detail), "It may have been deleted or passed its retention, or the address may be mistyped.")
	case apperr.RateLimited:
		return newPage("Too many requests", "Too many requests arrived at once. Wait a moment and try again.")
	case apperr.Unavailable:
		return newPage("This is unavailable right now", "The server could not answer in time. Try again in a moment.")
	case apperr.Internal:
		return newPage("Something went wrong", "Something went wrong on the server, and it has been logged. Try again in a moment.")
	default:
		return newPage("That could not be done", err.Detail)
	}
}

func (rc *RequestContext) respondError(err *apperr.Error, isPage bool) error {
	httpserver.RecordError(rc.Echo, err)
	rc.Echo.Response().Header().Del("Content-Type")
	page := newErrorPage(err)
	page.RequestContext = rc
	if isPage && rc.RenderLayout == nil {
		return rc.respondHTML(page.Status, "standalone-error", page, nil)
	}
	if isPage {
		return rc.respondHTML(page.Status, "error", page, rc.RenderLayout)
	}
	result := actionResult{Error: page.Detail}
	if err.Code == apperr.NotFound {
		result.Error = FormatSentence(err.Detail)
	}
	for _, field := range err.FieldErrors {
		result.FieldErrors = append(result.FieldErrors, fieldError{Field: strings.Join(field.Location[1:], "."), Reason: field.Reason})
	}
	return rc.Echo.JSON(page.Status, result)
}
