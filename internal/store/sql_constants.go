package store

// SQL literals for the model's constants. They are concatenated into statements, because a generic plan can use a
// partial index only if the statement repeats its condition without parameters.
const (
	StatusSucceededSQL = `0`
	StatusPendingSQL   = `1`
	StatusFailedSQL    = `2`
	StatusSendingSQL   = `3`
	StatusCanceledSQL  = `4`

	ClassManualSQL = `2`

	SendOriginalSQL = `0`
	SendReplaySQL   = `1`

	TaskRunningSQL = `'running'`
	TaskEmailSQL   = `'notice.email'`
)

const (
	// WaitingStatusSQL is model.WaitingStatus for a row of pending.
	WaitingStatusSQL = `CASE attempts WHEN 0 THEN ` + StatusPendingSQL + ` ELSE ` + StatusSendingSQL + ` END::smallint`
	// IsOriginalSQL selects the row of pending that is the delivery itself, not a replay or a resend.
	IsOriginalSQL = `send_number = ` + SendOriginalSQL
)
