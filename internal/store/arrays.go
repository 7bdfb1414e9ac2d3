package store

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/surehook/surehook/internal/model/id"
)

// Batches are sent to Postgres as arrays. pgx boxes each element and grows its buffer repeatedly, which caused a third of
// the allocations of accepting a message. The most common array types are encoded here instead, in the same binary format.

func registerArrays(_ context.Context, conn *pgx.Conn) error {
	types := conn.TypeMap()
	registerArrayCodec(types, pgtype.UUIDArrayOID, arrayPlan[id.ID]{pgtype.UUIDOID,
		func(id.ID) int { return len(id.ID{}) }, func(buf []byte, v id.ID) []byte { return append(buf, v[:]...) }})
	registerArrayCodec(types, pgtype.TextArrayOID, arrayPlan[string]{pgtype.TextOID,
		func(v string) int { return len(v) }, func(buf []byte, v string) []byte { return append(buf, v...) }})
	registerArrayCodec(types, pgtype.ByteaArrayOID, arrayPlan[[]byte]{pgtype.ByteaOID, func(v []byte) int {
		if v == nil {
			return nullLength
		}
		return len(v)
	}, func(buf, v []byte) []byte { return append(buf, v...) }})
	return nil
}

// nullLength is the length of an element that is NULL.
const nullLength = -1

func registerArrayCodec[T any](types *pgtype.Map, oid uint32, plan arrayPlan[T]) {
	defaultType, _ := types.TypeForOID(oid)
	types.RegisterType(&pgtype.Type{Name: defaultType.Name, OID: oid, Codec: arrayCodec[T]{defaultType.Codec, plan}})
}

// arrayCodec is pgx's default codec, except for encoding a []T.
type arrayCodec[T any] struct {
	pgtype.Codec
	plan arrayPlan[T]
}

func (c arrayCodec[T]) PlanEncode(m *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	if _, ok := value.([]T); ok && format == pgtype.BinaryFormatCode {
		return c.plan
	}
	return c.Codec.PlanEncode(m, oid, format, value)
}

type arrayPlan[T any] struct {
	elementOID uint32
	length     func(T) int
	append     func([]byte, T) []byte
}

func (p arrayPlan[T]) Encode(value any, buf []byte) ([]byte, error) {
	elements, _ := value.([]T)
	if elements == nil {
		return nil, nil
	}
	size := 5*4 + 4*len(elements)
	for _, element := range elements {
		size += max(p.length(element), 0)
	}
	buf = slices.Grow(buf, size)
	// One dimension, which may hold NULLs, and whose index starts at 1.
	for _, field := range [...]uint32{1, 1, p.elementOID, uint32(len(elements)), 1} {
		buf = binary.BigEndian.AppendUint32(buf, field)
	}
	for _, element := range elements {
		buf = p.append(binary.BigEndian.AppendUint32(buf, uint32(p.length(element))), element)
	}
	return buf, nil
}
