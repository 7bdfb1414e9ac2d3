package queue

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/redis/go-redis/v9"
)

// noRetries disables go-redis's retries; 0 selects its default.
const noRetries = -1

// The libraries' own errors would quote the URL, with its password.
var errBadURL = errors.New("read the Redis URL: it must look like redis://host:6379/0, rediss://user:password@host, " +
	"unix:///path or, for Sentinel, redis://sentinel:26379?master_name=NAME&addr=other:26379")

// connect returns a client without dialling, because a process must start and work while Redis is unavailable.
func connect(redisURL string) (*redis.Client, error) {
	address, err := url.Parse(redisURL)
	if err != nil {
		return nil, errBadURL
	}
	query := address.Query()
	removeParameter := func(name string) string { defer query.Del(name); return query.Get(name) }
	files := tlsFiles{ca: removeParameter("ca_file"), cert: removeParameter("cert_file"), key: removeParameter("key_file")}
	address.RawQuery = query.Encode()

	if query.Has("master_name") {
		return connectThroughSentinel(address.String(), files)
	}
	options, err := redis.ParseURL(address.String())
	if err != nil {
		return nil, errBadURL
	}
	if err := files.loadInto(options.TLSConfig); err != nil {
		return nil, err
	}
	options.MaxRetries, options.DialerRetries = noRetries, 1
	options.ContextTimeoutEnabled = true
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout = redisTimeout, redisTimeout, redisTimeout
	return redis.NewClient(options), nil
}

func connectThroughSentinel(redisURL string, files tlsFiles) (*redis.Client, error) {
	options, err := redis.ParseFailoverURL(redisURL)
	// A replica is read-only, so it cannot enqueue tasks.
	if err != nil || options.MasterName == "" || options.ReplicaOnly || options.RouteByLatency || options.RouteRandomly {
		return nil, errBadURL
	}
	if err := files.loadInto(options.TLSConfig); err != nil {
		return nil, err
	}
	if options.TLSConfig != nil {
		options.TLSConfig.ServerName = "" // verify each server against its own name, not the first Sentinel's
	}
	options.MaxRetries, options.DialerRetries = noRetries, 1
	options.ContextTimeoutEnabled = true
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout = redisTimeout, redisTimeout, redisTimeout
	return redis.NewFailoverClient(options), nil
}

// tlsFiles are the paths of a private CA's certificates, and of this client's certificate and key.
type tlsFiles struct{ ca, cert, key string }

func (f tlsFiles) loadInto(config *tls.Config) error {
	if config == nil && f != (tlsFiles{}) {
		return errors.New("read the Redis URL: ca_file, cert_file and key_file need rediss://")
	}
	if f.ca != "" {
		pem, err := os.ReadFile(f.ca)
		if err != nil {
			return fmt.Errorf("read the Redis URL's ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("read the Redis URL's ca_file: %s holds no PEM certificate", f.ca)
		}
	}
	if f.cert != "" || f.key != "" {
		certificate, err := tls.LoadX509KeyPair(f.cert, cmp.Or(f.key, f.cert))
		if err != nil {
			return fmt.Errorf("read the Redis URL's cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return nil
}
