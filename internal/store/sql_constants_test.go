package store_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

func TestSQLConstantsMatchTheModel(t *testing.T) {
	assert.Equal(t,
		fmt.Sprintf("%d", []model.Status{model.StatusSucceeded, model.StatusPending, model.StatusFailed, model.StatusSending, model.StatusCanceled}),
		fmt.Sprint([]string{store.StatusSucceededSQL, store.StatusPendingSQL, store.StatusFailedSQL, store.StatusSendingSQL, store.StatusCanceledSQL}))
	assert.Equal(t, store.ClassManualSQL, fmt.Sprintf("%d", model.ClassManual))
	assert.Equal(t, store.SendOriginalSQL, fmt.Sprintf("%d", model.SendOriginal))
	assert.Equal(t, store.SendReplaySQL, fmt.Sprintf("%d", model.SendReplay))
	assert.Equal(t, store.TaskRunningSQL, fmt.Sprintf("'%s'", model.TaskRunning))
	assert.Equal(t, store.TaskEmailSQL, fmt.Sprintf("'%s'", model.TaskEmail))
}
