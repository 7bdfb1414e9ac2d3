package testkit

import (
	"io"
	"net"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// SMTPServer is an SMTP server on loopback. It accepts recipients that start with "owner", and rejects others with 550.
type SMTPServer struct {
	// URL is a value for SUREHOOK_SMTP_URL.
	URL string

	mu       sync.Mutex
	subjects map[string][]string
}

// NewSMTPServer starts a server that stops when the test ends.
func NewSMTPServer(t testing.TB) *SMTPServer {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	owner := &SMTPServer{URL: "smtp://" + listener.Addr().String(), subjects: map[string][]string{}}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{owner: owner}, nil }))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return owner
}

// Subjects returns the subjects of the emails sent to address.
func (m *SMTPServer) Subjects(address string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.subjects[address])
}

type mailSession struct {
	owner      *SMTPServer
	recipients []string
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if !strings.HasPrefix(to, "owner") {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	s.recipients = append(s.recipients, to)
	return nil
}

func (s *mailSession) Data(data io.Reader) error {
	message, err := mail.ReadMessage(data)
	if err != nil {
		return err
	}
	s.owner.mu.Lock()
	defer s.owner.mu.Unlock()
	for _, to := range s.recipients {
		s.owner.subjects[to] = append(s.owner.subjects[to], message.Header.Get("Subject"))
	}
	return nil
}

func (s *mailSession) Mail(string, *smtp.MailOptions) error { return nil }
func (s *mailSession) Reset()                               { s.recipients = nil }
func (s *mailSession) Logout() error                        { return nil }
