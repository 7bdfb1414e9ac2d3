package history

import (
	"cmp"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
)

func wrapQueryError(name string, err error) error {
	if err == nil {
		return nil
	}
	return apperr.NewInvalidAt([]string{"query", name}, "%s", err)
}

// checkFilter rejects values that no message can have, which would otherwise look like an empty result.
func checkFilter(filter model.MessageFilter) error {
	for _, eventType := range filter.EventTypes {
		if err := model.CheckName(eventType); err != nil {
			return wrapQueryError("event_types", err)
		}
	}
	return cmp.Or(
		wrapQueryError("channel", model.CheckText(filter.Channel, 0, model.MaxChannelLength)),
		wrapQueryError("tag", model.CheckText(filter.Tag, 0, model.MaxChannelLength)))
}

func checkStatus(status *model.Status) error {
	if status == nil {
		return nil
	}
	return wrapQueryError("status", model.CheckRange(int(*status), int(model.StatusSucceeded), int(model.StatusCanceled)))
}

func checkAttemptQuery(query model.AttemptQuery) error {
	return cmp.Or(wrapQueryError("status_code_class", model.CheckStatusClass(query.CodeClass)), checkFilter(query.MessageFilter), checkStatus(query.Status))
}
