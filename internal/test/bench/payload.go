package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
)

const (
	eventType = "invoice.paid"
	// Receivers find a message's number by this key, without parsing the JSON.
	sequenceKey = `"sequence":`
)

// payloadGenerator generates distinct invoices of an exact size, which compress no better than real ones. It draws line
// items from a precomputed set, so that large payloads are cheap to generate.
type payloadGenerator struct {
	size  int
	lines [][]byte
}

func newPayloadGenerator(size int) *payloadGenerator {
	words := []string{"Annual", "Monthly", "Team", "Storage", "Support", "Café", "Seats", "Usage", "Add-on", `Display 27\"`, "Priority", "Zürich"}
	randomWord := func() string { return words[rand.N(len(words))] }
	p := &payloadGenerator{size: size, lines: make([][]byte, 4096)}
	for i := range p.lines {
		p.lines[i] = fmt.Appendf(nil, `{"id":"li_%016x","description":"%s %s %s","quantity":%d,"price":{"amount":%d,"taxRate":0.%02d},"prorated":%t}`,
			rand.Uint64(), randomWord(), randomWord(), randomWord(), 1+rand.N(40), rand.N(500_000), rand.N(28), rand.N(4) == 0)
	}
	return p
}

func (p *payloadGenerator) append(dst []byte, sequence int) []byte {
	const memoStart, memoEnd = `],"memo":"`, `"}}`
	end := len(dst) + p.size
	dst = fmt.Appendf(dst, `{"type":"`+eventType+`",`+sequenceKey+`%d,"data":{"id":"in_%016x","customer":{"id":"cus_%08x","email":"billing%d@example.com"},`+
		`"currency":"eur","total":%d,"dueDate":null,"lines":[`, sequence, rand.Uint64(), rand.Uint32(), rand.N(100_000), rand.N(10_000_000))
	for separator := ""; ; separator = "," {
		line := p.lines[rand.N(len(p.lines))]
		if len(dst)+len(separator)+len(line)+len(memoStart+memoEnd) > end {
			break
		}
		dst = append(append(dst, separator...), line...)
	}
	dst = append(dst, memoStart...)
	for len(dst)+len(memoEnd) < end {
		dst = append(dst, byte('a'+rand.N(26)))
	}
	return append(dst, memoEnd...)
}

func parseSequence(payload []byte) (int, bool) {
	_, rest, _ := bytes.Cut(payload, []byte(sequenceKey))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	sequence, err := strconv.Atoi(string(digits))
	return sequence, err == nil
}
