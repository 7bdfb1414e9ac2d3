package history_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestRollUpLimitsTheBytesOfEachTransaction(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	endpoint, rows := s.NewApp().NewEndpoint("https://example.com"), s.NewInspector(s.Client)
	// 42 zero bytes encode one empty delta, so each row has the size of a send to 5,000 endpoints.
	rows.MustExec(`
		INSERT INTO counter_deltas (changes) SELECT decode(repeat('00', 42 * 5000), 'hex') FROM generate_series(1, 50);
		CREATE TABLE deleted_batches (byte_count bigint);
		CREATE FUNCTION record_batch() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN
			INSERT INTO deleted_batches SELECT sum(octet_length(changes)) FROM deleted;
			RETURN NULL;
		END $$;
		CREATE TRIGGER record_batch AFTER DELETE ON counter_deltas REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION record_batch()`)
	endpoint.App.Send()

	assert.EqualValues(t, 1, s.Get(endpoint.Path+"/stats").Expect(200).Get("pending").Int())
	assert.Zero(t, rows.Count(`counter_deltas`))
	assert.Equal(t, 3, rows.Count(`deleted_batches WHERE byte_count > 0`))
	assert.Zero(t, rows.Count(`deleted_batches WHERE byte_count > $1`, 5<<20))
}
