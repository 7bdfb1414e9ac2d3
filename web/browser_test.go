package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

// startBrowser starts a Chromium that blocks third-party cookies.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	profile, err := os.MkdirTemp("", "surehook-chromium-")
	require.NoError(t, err)
	// t.TempDir would fail the test if an exiting browser process wrote to it.
	t.Cleanup(func() { _ = os.RemoveAll(profile) })
	require.NoError(t, os.Mkdir(filepath.Join(profile, "Default"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(profile, "Default", "Preferences"), []byte(`{"profile":{"cookie_controls_mode":1}}`), 0o600))

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.UserDataDir(profile), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("site-per-process", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(testkit.Timeout))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopAllocator)
	browser, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	require.NoError(t, chromedp.Do(browser))
	return browser
}

// tab is a page or an iframe. Its methods find elements by their visible text.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// newTab opens a window. A script exception or a CSP violation in it fails the test.
func newTab(t *testing.T, browser context.Context) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewWindow(true))
	p := &tab{t: t, ctx: ctx}
	require.NoError(t, chromedp.Do(ctx))
	var consoleReader sync.WaitGroup
	messages := chromedp.Console(ctx)
	consoleReader.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			isCSPViolation := strings.Contains(message.Text, "Content Security Policy") && !strings.Contains(message.Text, "frame-ancestors")
			assert.False(t, message.Type == chromedp.ConsoleException || isCSPViolation, message.Text)
		}
	})
	t.Cleanup(func() { closeTab(); consoleReader.Wait() })
	p.resize(1280, 900)
	p.setColorScheme("light")
	return p
}

func (p *tab) runActions(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, testkit.Timeout)
	defer cancel()
	require.NoError(p.t, chromedp.Do(ctx, actions...))
}

func (p *tab) resize(width, height int64) {
	p.t.Helper()
	p.runActions(chromedp.EmulateViewport(width, height))
}

func (p *tab) setColorScheme(scheme string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}})
	require.NoError(p.t, err)
}

func (p *tab) navigate(url string) *tab { p.t.Helper(); p.runActions(chromedp.Navigate(url)); return p }

// tryEvaluate evaluates script, in which each %s is replaced by an argument as JSON.
func tryEvaluate[T any](p *tab, script string, args ...any) (T, error) {
	for i, arg := range args {
		args[i], _ = json.Marshal(arg)
	}
	if len(args) > 0 {
		script = fmt.Sprintf(script, args...)
	}
	ctx, cancel := context.WithTimeout(p.ctx, testkit.Timeout)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

func evaluate[T any](p *tab, script string, args ...any) T {
	p.t.Helper()
	value, err := tryEvaluate[T](p, script, args...)
	require.NoError(p.t, err, "%.200s", script)
	return value
}

// waitUntil polls script until it returns true. It ignores exceptions, which occur while a page loads.
func (p *tab) waitUntil(description, script string, args ...any) {
	p.t.Helper()
	satisfied := false
	defer func() {
		if !satisfied {
			text, _ := tryEvaluate[string](p, `location.href + "\n" + document.body.innerText`)
			p.t.Log("the page said:\n" + text)
		}
	}()
	testkit.WaitUntil(p.t, description, func() bool {
		satisfied, _ = tryEvaluate[bool](p, script, append([]any{}, args...)...)
		return satisfied
	})
}

// activeRootScript evaluates to the open dialog, or else the body.
const activeRootScript = `(document.querySelector("dialog[open]") ?? document.body)`

func (p *tab) waitForText(texts ...string) {
	p.t.Helper()
	p.waitUntil(fmt.Sprintf("%q to show", texts), `%s.every((text) => document.body.innerText.replace(/\s+/g, " ").includes(text))`, texts)
}

func (p *tab) getBodyText() string {
	p.t.Helper()
	return evaluate[string](p, `document.body.innerText`)
}

func (p *tab) getElementText(selector string) string {
	p.t.Helper()
	p.waitUntil(selector+" to exist", `!!document.querySelector(%s)`, selector)
	return evaluate[string](p, `document.querySelector(%s).textContent`, selector)
}

// runOnControl waits for the visible, enabled element with the shortest accessible name that starts with name, and runs
// script with it as "found". Both are one evaluation, because a live page may change between two.
func (p *tab) runOnControl(selector, name, script string, args ...any) {
	p.t.Helper()
	p.waitUntil(fmt.Sprintf("a control named %q", name), `(() => {
		const found = [...`+activeRootScript+`.querySelectorAll(%s)]
			.filter((e) => e.checkVisibility() && !e.matches(":disabled, [aria-busy]"))
			.map((e) => [e, (e.ariaLabel ?? (e.labels?.[0] ?? e).innerText).trim()])
			.filter(([, name]) => name.startsWith(%s)).sort((a, b) => a[1].length - b[1].length)[0]?.[0];
		if (!found || document.querySelector("[data-loading]")) return false;
		`+script+`
		return true;
	})()`, append([]any{selector, name}, args...)...)
}

func (p *tab) click(name string) {
	p.t.Helper()
	p.runOnControl("a, button, summary, [type=checkbox], [type=radio]", name, `
		found.scrollIntoView({block: "center"});
		const box = found.getClientRects()[0];
		if (!found.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2))) return false;
		found.focus();
		found.click();`)
}

func (p *tab) fill(name, value string) {
	p.t.Helper()
	p.runOnControl("input:not([type=color]), textarea, select", name, `
		const value = %s;
		found.focus();
		found.value = found.options ? [...found.options].find((option) => option.text.startsWith(value)).value : value;
		for (const type of ["input", "change"]) found.dispatchEvent(new Event(type, {bubbles: true}));`, value)
}

func (p *tab) pressKeys(keys string) { p.t.Helper(); p.runActions(chromedp.KeyEvent(keys)) }

// attachFrame returns the cross-site iframe whose URL starts with url.
func (p *tab) attachFrame(url string) (frame *tab) {
	p.t.Helper()
	testkit.WaitUntil(p.t, "an iframe at "+url, func() bool {
		targets, err := chromedp.Targets(p.ctx)
		require.NoError(p.t, err)
		for _, target := range targets {
			if target.Type == "iframe" && strings.HasPrefix(target.URL, url) {
				ctx, detach := chromedp.NewContext(p.ctx, chromedp.WithTargetID(target.TargetID), chromedp.WithDetachOnCancel())
				p.t.Cleanup(detach)
				require.NoError(p.t, chromedp.Do(ctx))
				frame = &tab{t: p.t, ctx: ctx}
			}
		}
		return frame != nil
	})
	return frame
}
