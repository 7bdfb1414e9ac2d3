package listen_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestCommand(t *testing.T) {
	t.Parallel()
	address := testkit.ReserveAddress(t)
	args := []string{"listen", "--listen", address, "--fail-first", "1", "--json"}
	process := testkit.StartProcess(t, testkit.BuildBinary(t), args, []string{"SUREHOOK_LISTEN_SECRET=" + otherSecret + "," + secret})
	process.WaitOutput("Listening for webhooks at http://" + address)

	for _, expected := range []int{500, 200} {
		req := newSignedRequest(t, secret, "{}")
		req.RequestURI, req.URL = "", &url.URL{Scheme: "http", Host: address}
		response, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, expected, response.StatusCode)
	}
	assert.Contains(t, process.Output(), `"signature":"verified","status":200`)

	second := testkit.StartProcess(t, testkit.BuildBinary(t), args, nil)
	assert.NotZero(t, second.Wait())
	assert.Contains(t, second.Output(), "choose another address with --listen")

	assert.Zero(t, process.Terminate())
}
