package send

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzLinesOfMessages(f *testing.F) {
	f.Add([]byte("\uFEFF{\"payload\": {\"a\":1.0}}\r\n\n{\"app\":\"a\",\"eventId\":\"e\",\"payload\":[]}\n[1]\n{\"payload\""))
	f.Fuzz(func(t *testing.T, text []byte) {
		previous := 0
		for line := range (FileOptions{App: "app", EventType: "type"}).readLines(bytes.NewReader(text)) {
			require.Greater(t, line.number, previous)
			previous = line.number
			if payload := line.message.Payload; line.err == nil && payload != nil {
				require.NotEmpty(t, *line.buildMessage("run").EventID)
				require.True(t, json.Valid(payload) && bytes.Contains(text, payload))
			}
		}
	})
}
