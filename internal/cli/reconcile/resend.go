package reconcile

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/sdk/client"
)

const resendConcurrency = 8

// resendFailed requests one more attempt for each failed delivery. Pending deliveries are skipped.
func resendFailed(ctx context.Context, api *client.Client, report *Report) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(resendConcurrency)
	for _, mismatch := range report.NotDelivered {
		for i := range mismatch.Deliveries {
			delivery := &mismatch.Deliveries[i]
			if delivery.Status != client.StatusTextFail || groupCtx.Err() != nil {
				continue
			}
			group.Go(func() error {
				err := api.ResendMessage(groupCtx, mismatch.App, mismatch.Message, delivery.Endpoint)
				delivery.Resent = err == nil
				apiErr, ok := errors.AsType[*client.Error](err)
				if ok && (apiErr.StatusCode == http.StatusBadRequest || apiErr.StatusCode == http.StatusNotFound) {
					delivery.ResendError = apiErr.Detail // its payload or its endpoint is gone
				} else if err != nil {
					return fmt.Errorf("resend %s: %w", mismatch.Message, err)
				}
				return nil
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
