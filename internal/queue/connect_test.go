package queue

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/local"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/testkit"
)

// readDocumentedACL returns the ACL rule for user from docs/operations.md.
func readDocumentedACL(t *testing.T, user string) string {
	manual, err := os.ReadFile("../../docs/operations.md")
	require.NoError(t, err)
	found := regexp.MustCompile(`(?m)^ACL SETUSER ` + user + ` on >PASSWORD (.+)$`).FindSubmatch(manual)
	require.NotNil(t, found)
	return fmt.Sprintf("user %s on >secret %s", user, found[1])
}

// newCertificate writes a key, and a self-signed certificate for loopback, to one file.
func newCertificate(t *testing.T) (path string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	template.Subject.CommonName = "Test"
	certificate, err := x509.CreateCertificate(nil, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	path = filepath.Join(t.TempDir(), "certificate.pem")
	require.NoError(t, os.WriteFile(path, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	return path
}

// tlsServer is a server that accepts only TLS with a client certificate, and whose default user has a password.
type tlsServer struct {
	*testkit.Process
	address, port string
	admin         *redis.Client
}

func formatTLSQuery(certificate string) string {
	return fmt.Sprintf("?ca_file=%[1]s&cert_file=%[1]s&key_file=%[1]s", certificate)
}

func startTLSServer(t *testing.T, certificate string, args []string, lines ...string) tlsServer {
	programs, err := local.RedisProgram().Find()
	require.NoError(t, err)
	s, dir := tlsServer{address: testkit.ReserveAddress(t)}, t.TempDir()
	_, s.port, _ = strings.Cut(s.address, ":")
	config := filepath.Join(dir, "redis.conf")
	require.NoError(t, os.WriteFile(config, []byte(strings.Join(append(lines,
		"bind 127.0.0.1", "port 0", "tls-port "+s.port, "tls-replication yes", "dir "+dir, "requirepass admin",
		"tls-cert-file "+certificate, "tls-key-file "+certificate, "tls-ca-cert-file "+certificate,
	), "\n")), 0o600))
	s.Process = testkit.StartProcess(t, programs[0], append([]string{config}, args...), nil)
	s.admin = newTestClient(t, "rediss://:admin@"+s.address+formatTLSQuery(certificate))
	testkit.WaitUntil(t, "Redis to start", func() bool { return s.admin.Ping(t.Context()).Err() == nil })
	return s
}

func newTestClient(t *testing.T, url string) *redis.Client {
	client, err := connect(url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// queuePair is a producer and a consumer that never polls, so that a task arrives only if its signal does.
type queuePair struct {
	*Producer
	worker  id.ID
	batches channelHandler
}

func startQueuePair(t *testing.T, url string) (r queuePair, closeConsumer func()) {
	producer, err := NewProducer(url, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(producer.Close)
	r = queuePair{producer, id.New(), make(channelHandler, 10_000)}
	consumer, err := consume(url, newWaker(formatQueueName(r.worker), time.Hour), r.batches, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return r, consumer.Close
}

// waitForRoundTrip waits until a notification that is sent from now on arrives.
func (r queuePair) waitForRoundTrip(t *testing.T) {
	notifications := newTestBatch().Notifications
	testkit.WaitUntil(t, "a task to arrive", func() bool {
		r.Forward(r.worker, model.NotificationBatch{Notifications: notifications})
		for len(r.batches) > 0 {
			if (<-r.batches).Notifications[0].Endpoint == notifications[0].Endpoint {
				return true
			}
		}
		return false
	})
}

func assertNothingDenied(t *testing.T, s tlsServer) {
	// A failover closes every connection.
	testkit.WaitUntil(t, "Redis to respond", func() bool { return s.admin.Ping(t.Context()).Err() == nil })
	entries, err := s.admin.Do(t.Context(), "ACL", "LOG").Slice()
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestTLSAndTheDocumentedACL(t *testing.T) {
	t.Parallel()
	certificate := newCertificate(t)
	server := startTLSServer(t, certificate, nil, readDocumentedACL(t, "surehook"))
	url := "rediss://surehook:secret@" + server.address + "/2"

	r, closeConsumer := startQueuePair(t, url+formatTLSQuery(certificate))
	require.NoError(t, r.Ping(t.Context()))
	r.waitForRoundTrip(t)
	r.waitForRoundTrip(t)
	closeConsumer()
	stoppedWorker := id.New()
	queueDepth := func() int64 { return r.redis.LLen(t.Context(), formatPendingKey(formatQueueName(stoppedWorker))).Val() }
	r.Forward(stoppedWorker, newTestBatch())
	testkit.WaitUntil(t, "a task to be waiting", func() bool { return queueDepth() == 1 })
	r.DeleteWorkerQueue(stoppedWorker)
	assert.Zero(t, queueDepth())
	assertNothingDenied(t, server)

	assert.ErrorContains(t, r.redis.FlushAll(t.Context()).Err(), "NOPERM")
	assert.ErrorContains(t, newTestClient(t, url+"?cert_file="+certificate).Ping(t.Context()).Err(), "certificate")
	assert.ErrorContains(t, newTestClient(t, url+"?cert_file="+certificate+"&ca_file="+newCertificate(t)).Ping(t.Context()).Err(), "certificate")
	assert.Error(t, newTestClient(t, url+"?ca_file="+certificate).Ping(t.Context()).Err())
	assert.ErrorContains(t, newTestClient(t, "rediss://surehook:wrong@"+server.address+formatTLSQuery(certificate)).Ping(t.Context()).Err(), "WRONGPASS")
}

func TestTasksAreDeliveredAfterSentinelFailover(t *testing.T) {
	t.Parallel()
	certificate, user := newCertificate(t), readDocumentedACL(t, "surehook")
	master := startTLSServer(t, certificate, nil, user, "repl-diskless-sync-delay 0")
	replica := startTLSServer(t, certificate, nil, user, "replicaof 127.0.0.1 "+master.port, "masterauth admin")
	replica.WaitOutput("sync: Finished with success")
	sentinel := startTLSServer(t, certificate, []string{"--sentinel"}, readDocumentedACL(t, "surehook-sentinel"),
		"sentinel monitor main 127.0.0.1 "+master.port+" 1", "sentinel auth-pass main admin",
		"sentinel down-after-milliseconds main 1000", "sentinel failover-timeout main 3000")
	sentinel.WaitOutput("+slave")

	// The Sentinel that is named first is down, and its name is not the one on the certificate.
	_, closedPort, _ := strings.Cut(testkit.ReserveAddress(t), ":")
	r, closeConsumer := startQueuePair(t, "rediss://surehook-sentinel:secret@localhost:"+closedPort+formatTLSQuery(certificate)+
		"&master_name=main&addr="+sentinel.address+"&username=surehook&password=secret")
	defer closeConsumer()
	r.waitForRoundTrip(t)

	master.Kill()
	sentinel.WaitOutput("+switch-master")
	r.waitForRoundTrip(t)
	r.waitForRoundTrip(t)
	assertNothingDenied(t, replica)
	assertNothingDenied(t, sentinel)
}

func TestInvalidURLIsRejectedWithoutDisclosingThePassword(t *testing.T) {
	t.Parallel()
	for url, reason := range map[string]string{
		"redis://:hunter2@host:port":                                  "must look like",
		"http://:hunter2@host":                                        "must look like",
		"redis://:hunter2@host?master_name=":                          "must look like",
		"redis://:hunter2@host?master_name=a&route_by_latency=true":   "must look like",
		"redis://:hunter2@host?ca_file=ca.pem":                        "need rediss://",
		"rediss://:hunter2@host?ca_file=missing.pem":                  "missing.pem",
		"rediss://:hunter2@host?master_name=a&ca_file=connect.go":     "no PEM certificate",
		"rediss://:hunter2@host?cert_file=connect.go&key_file=nobody": "cert_file and key_file",
	} {
		_, err := connect(url)
		require.ErrorContains(t, err, reason, url)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
