package providers

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// contactIndex selects the WhatsApp contacts of each update, because receivers pair contacts[0] with messages[0].
type contactIndex struct {
	// byUserID maps each wa_id and user_id to its contact's JSON.
	byUserID map[string]string
	// unreferenced are the contacts that no update names. A wa_id can differ from the phone number in its update.
	unreferenced []string
}

// indexContacts indexes value.contacts for the updates in the named arrays of value.
func indexContacts(value gjson.Result, arrays []string) contactIndex {
	index := contactIndex{byUserID: map[string]string{}}
	if len(findArrays(value, "contacts")) == 0 {
		return index
	}
	referenced := map[string]bool{}
	for _, update := range iterateItems(value, arrays...) {
		for _, userID := range listUserIDs(update) {
			referenced[userID] = true
		}
	}
	for _, contact := range iterateItems(value, "contacts") {
		phoneID, userID := contact.Get("wa_id").String(), contact.Get("user_id").String()
		index.byUserID[phoneID], index.byUserID[userID] = contact.Raw, contact.Raw
		if !referenced[phoneID] && !referenced[userID] {
			index.unreferenced = append(index.unreferenced, contact.Raw)
		}
	}
	return index
}

// listUserIDs returns the phone numbers and user ids of an update's sender or recipient.
func listUserIDs(update gjson.Result) (userIDs []string) {
	for key, value := range update.ForEach {
		switch key.Str {
		case "from", "from_user_id", "to", "to_user_id",
			"recipient_id", "recipient_user_id", "recipient_participant_id", "recipient_participant_user_id":
			if userID := value.String(); userID != "" {
				userIDs = append(userIDs, userID)
			}
		}
	}
	return userIDs
}

// formatMember returns the "contacts" member for update, with a trailing comma, or "" if it has no contact.
func (c contactIndex) formatMember(update gjson.Result) string {
	var contacts []string
	for _, userID := range listUserIDs(update) {
		if contact, found := c.byUserID[userID]; found && !slices.Contains(contacts, contact) {
			contacts = append(contacts, contact)
		}
	}
	if len(contacts) == 0 {
		contacts = c.unreferenced
	}
	if len(contacts) == 0 {
		return ""
	}
	return `"contacts":[` + strings.Join(contacts, ",") + `],`
}
