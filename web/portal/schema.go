package portal

import (
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service"
	"github.com/surehook/surehook/internal/service/catalog"
	"github.com/surehook/surehook/web/ui"
)

// The limits of the field list. They are needed because $ref can be cyclic.
const (
	maxFieldDepth = 5
	maxFields     = 300
)

type schemaView struct {
	Versions []ui.Link
	Version  string
	Source   []byte
	Fields   []schemaField
	Examples [][]byte
}

type schemaField struct {
	// Parent is the path that leads to Name.
	Parent, Name, Type, Description string
	Required                        bool
	Values                          []string
}

func newSchemaView(rc *ui.RequestContext, eventType model.EventType) (view schemaView) {
	schemas := catalog.DecodeSchemas(eventType)
	versions := schemas.Versions()
	if len(versions) == 0 {
		return view
	}
	view.Version = rc.GetQuery("version")
	if !slices.Contains(versions, view.Version) {
		view.Version = versions[0]
	}
	view.Versions = lists.Map(versions, func(version string) ui.Link {
		return ui.Link{Href: rc.BuildFilterHref("version", version), Label: "Version " + version, Current: version == view.Version}
	})
	view.Source = schemas[view.Version]
	view.Examples = lists.Map(catalog.ListExamples(view.Source), func(example jsontext.Value) []byte { return example })
	root := gjson.ParseBytes(view.Source)
	view.addFields(root, resolveRef(root, root), "", 0)
	return view
}

// resolveRef returns the target of a local $ref, or schema itself.
func resolveRef(root, schema gjson.Result) gjson.Result {
	pointer, local := catalog.ParseLocalReference(schema.Get(gjson.Escape("$ref")).Str)
	if !local {
		return schema
	}
	for step := range pointer.Tokens() {
		root = root.Get(gjson.Escape(step))
	}
	return root
}

// addFields appends the properties of object depth-first, in document order.
func (view *schemaView) addFields(root, object gjson.Result, parent string, depth int) {
	required := lists.Map(object.Get("required").Array(), gjson.Result.String)
	object.Get("properties").ForEach(func(name, property gjson.Result) bool {
		if len(view.Fields) >= maxFields {
			return false
		}
		property = resolveRef(root, property)
		field := schemaField{
			Parent: parent, Name: name.Str, Description: property.Get("description").Str, Required: slices.Contains(required, name.Str),
			Type:   strings.Join(lists.Map(property.Get("type").Array(), gjson.Result.String), " or "),
			Values: lists.Map(property.Get("enum").Array(), gjson.Result.String),
		}
		path := parent + name.Str
		if items := resolveRef(root, property.Get("items")); items.IsObject() {
			property = items
			path += "[]"
			field.Type = strings.TrimSuffix("array of "+items.Get("type").Str, " of ")
		}
		view.Fields = append(view.Fields, field)
		if depth < maxFieldDepth {
			view.addFields(root, property, path+".", depth+1)
		}
		return true
	})
}

// EventTypePage is an event type with one version of its schema.
type EventTypePage struct {
	*ui.RequestContext
	Type   model.EventType
	Schema schemaView
}

// NewEventTypeHandler renders the path's event type, with the schema version that the query names or the newest.
func NewEventTypeHandler(services *service.Services, templateName string) ui.Handler {
	return func(rc *ui.RequestContext) error {
		eventType, err := services.Catalog.Get(rc.Ctx, rc.Caller, rc.GetParam("type"))
		if err != nil {
			return err
		}
		return rc.RenderPage(templateName, EventTypePage{rc, eventType, newSchemaView(rc, eventType)})
	}
}
