# Paths are relative to api/wire, where go generate runs.
package: wire
output: wire.gen.go
generate: {models: true}
compatibility:
  always-prefix-enum-values: true
output-options:
  skip-prune: true
  exclude-schemas: [AnyError]
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [CA, CSV, JSONL]
  prefer-skip-optional-pointer-on-container-types: true
  struct-tags:
    tags:
      - {name: json, template: "{{.FieldName}}{{if .IsOptional}},omitzero{{end}}"}
  user-templates:
    imports.tmpl: ../../tools/oapi-codegen/header.tmpl
    param-types.tmpl: ../../tools/oapi-codegen/omit.tmpl
    request-bodies.tmpl: ../../tools/oapi-codegen/omit.tmpl
