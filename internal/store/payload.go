package store

import (
	"bytes"
	"hash/crc32"
	"sync"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/klauspost/compress/zstd"

	"github.com/surehook/surehook/internal/model"
)

// A large payload is stored as a Zstandard frame, which moves compression from Postgres to the API processes.
// messages.uncompressed_size marks a frame. The first release detects one by frameMagic instead, so a payload with that
// prefix is always compressed.
const (
	minCompressedBytes = 8 << 10
	frameMagic         = "\x28\xb5\x2f\xfd"
	// decoderPadding lets the decoder use its faster copy routines, which write past the end of the output.
	decoderPadding = 16
)

// The options are constant and valid, so neither fails.
//
//nolint:gochecknoglobals // they hold only buffers
var (
	getEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20))
		return encoder
	})
	getDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
		return decoder
	})
)

// CompressPayload returns the frame to store in place of a payload, or nil if it is stored as it is.
func CompressPayload(payload []byte) []byte {
	if len(payload) < minCompressedBytes && !bytes.HasPrefix(payload, []byte(frameMagic)) {
		return nil
	}
	return getEncoder().EncodeAll(payload, make([]byte, 0, len(payload)/4))
}

// ComputePayloadChecksum returns the CRC-32C of an uncompressed payload, as messages.payload_checksum stores it.
func ComputePayloadChecksum(payload []byte) int32 {
	return int32(crc32.Checksum(payload, crc32.MakeTable(crc32.Castagnoli)))
}

// PayloadMetadata are the columns of "m" that must precede its payload for NewPayloadTargets.
const PayloadMetadata = `m.uncompressed_size, m.payload_checksum`

// NewPayloadTargets returns the scan targets for PayloadMetadata and the payload. They set message.Payload and
// message.PayloadCorrupt. Corruption is not a scan error, so it does not affect the query's other rows.
func NewPayloadTargets(message *model.Message) []any {
	scanner := &payloadScanner{message: message}
	return []any{&scanner.uncompressedSize, &scanner.checksum, scanner}
}

type payloadScanner struct {
	message *model.Message
	// checksum is NULL in rows from before the column existed. Their frames still have Zstandard's own checksum.
	uncompressedSize, checksum pgtype.Int4
}

func (s *payloadScanner) ScanBytes(stored []byte) error {
	s.message.Payload, s.message.PayloadCorrupt = nil, false
	if stored == nil {
		return nil
	}
	payload, decoded := s.decodePayload(stored)
	if decoded && (!s.checksum.Valid || s.checksum.Int32 == ComputePayloadChecksum(payload)) {
		s.message.Payload = payload
	} else {
		s.message.PayloadCorrupt = true
	}
	return nil
}

func (s *payloadScanner) decodePayload(stored []byte) (payload []byte, decoded bool) {
	if !s.uncompressedSize.Valid {
		return bytes.Clone(stored), true
	}
	// The buffer's capacity bounds the output, whatever size a corrupt frame header states.
	size := int(s.uncompressedSize.Int32)
	payload, err := getDecoder().DecodeAll(stored, make([]byte, 0, max(size, 0)+decoderPadding))
	return payload, err == nil && len(payload) == size
}

// PayloadSize is the SQL for the uncompressed payload size of "m".
const PayloadSize = `coalesce(m.uncompressed_size, octet_length(m.payload), 0)`
