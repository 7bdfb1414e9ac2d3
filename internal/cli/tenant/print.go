package tenant

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
)

// row is a result that is printed either as a JSON object or as a table row.
type row interface{ formatCells() []string }

func (c Command) printRows(headings string, rows ...row) error {
	if c.JSON {
		for _, row := range rows {
			if err := json.NewEncoder(c.Out).Encode(row); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, headings) // buffered until Flush
	for _, row := range rows {
		cells := row.formatCells()
		for i, cell := range cells {
			// Tenants name their own keys, and must not be able to send control sequences to the operator's terminal.
			if strings.ContainsFunc(cell, func(r rune) bool { return !strconv.IsPrint(r) }) {
				cells[i] = strconv.Quote(cell)
			}
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

type listFunc[Item any] func(context.Context, access.Caller, model.PageRequest) (model.Page[Item], error)

// printList reads every page of list before it prints.
func printList[Item any](ctx context.Context, c Command, headings string, list listFunc[Item], toRow func(Item) row) error {
	var rows []row
	for request := (model.PageRequest{Limit: model.MaxPageSize}); ; {
		page, err := list(ctx, c.Operator, request)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			rows = append(rows, toRow(item))
		}
		if page.Done {
			return c.printRows(headings, rows...)
		}
		request.Cursor = page.Next
	}
}

// createdOutput is the JSON output of a create command.
type createdOutput struct {
	ID     string `json:"id"`
	APIKey string `json:"apiKey,omitzero"`
	URL    string `json:"url,omitzero"`
}

func (c Command) printCreated(output createdOutput, text string) error {
	if c.JSON {
		return json.NewEncoder(c.Out).Encode(output)
	}
	_, err := fmt.Fprintln(c.Out, text)
	return err
}

func (c Command) printNewKey(idLabel, createdID, token string) error {
	return c.printCreated(createdOutput{ID: createdID, APIKey: token},
		fmt.Sprintf("%s:  %s\nAPI key: %s\n\nKeep the key: it is not shown again.", idLabel, createdID, token))
}
