openapi: 3.0.3
info:
  title: Surehook API
  version: "1"
  description: |
    Hand Surehook an event once, and it delivers it, signed, to your customers' endpoints.

    - Bodies are camelCase and queries snake_case. Times are RFC 3339; replies are in UTC.
    - An unknown body field with a non-null value is a 422 that names it. In a POST, null means absent.
    - PUT creates or replaces. It resets an omitted field, unless Svix's clients lack that field: then it is kept, and null resets it.
    - PATCH keeps what is absent; null clears an optional field.
    - A query key that is a filter of any route, in any spelling, is applied or is a 422.
    - A `uid` or `eventId` is accepted wherever that resource's id is.
    - A POST with no required field takes an empty body.
    - Arrays in a query may be repeated, comma-joined, or written `k[]=` or `k[0]=`.
servers:
  - url: /
security:
  - bearer: []
tags:
  - {name: Applications, description: One for each of your customers.}
  - {name: Endpoints, description: Where an application's messages go.}
  - {name: Event types, description: The catalog that endpoints subscribe from.}
  - {name: Messages, description: The events that you send.}
  - {name: Deliveries, description: "A delivery is one message bound for one endpoint; an attempt is one request for it."}
  - {name: Replay, description: Sending messages again with the same webhook-id.}
  - {name: Portal, description: Tokens that let a customer manage one application.}
  - {name: Tasks, description: Long work that runs in the background.}
  - {name: Operational endpoints, description: Where Surehook sends events about your endpoints and deliveries.}
  - {name: Sources, description: "URLs that take a provider's webhooks, verify and store them, and forward them to your endpoints."}
  - {name: Tenant, description: "Your settings, API keys, usage and audit log."}
  - {name: Admin, description: Hosting tenants. Off until the operator sets the admin token.}
  - {name: Server, description: Needs no token.}

# Parameters, replies and fields that the rest of the document uses by alias.
x-shared:
  parameters:
    - &app {name: app, in: path, required: true, schema: {type: string}, description: The application's id or uid.}
    - &source {name: source, in: path, required: true, schema: {type: string}, description: The source's id or uid.}
    - &endpoint {name: endpoint, in: path, required: true, schema: {type: string}, description: The endpoint's id or uid.}
    - &message {name: message, in: path, required: true, schema: {type: string}, description: The message's id or eventId.}
    - &attempt {name: attempt, in: path, required: true, schema: {type: string}, description: The attempt's id.}
    - &tenant {name: tenant, in: path, required: true, schema: {type: string}, description: The tenant's id.}
    - &key {name: key, in: path, required: true, schema: {type: string}, description: The API key's id.}
    - &idempotencyKey
      name: Idempotency-Key
      in: header
      schema: {type: string, maxLength: 256}
      description: For 24 hours, a repeat of a request that succeeded gets the first reply. The same key with another body is a 422.
    - &limit {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 250, default: 50}, description: "Items a page: 1 to 250, by default 50."}
    - &iterator {name: iterator, in: query, schema: {type: string}, description: The iterator or prevIterator of an earlier page.}
    - &order {name: order, in: query, schema: {$ref: "#/components/schemas/Order"}, description: Overrides the list's default order.}
    - &before {name: before, in: query, schema: &time {type: string, format: date-time}, description: Only items before this time.}
    - &after {name: after, in: query, schema: *time, description: Only items at or after this time.}
    - &since {name: since, in: query, schema: *time, description: "The period's start, by default 28 days before its end."}
    - &until {name: until, in: query, schema: *time, description: "The period's end, by default now."}
    - &channel {name: channel, in: query, schema: {type: string}, description: Only messages with this channel.}
    - &tag {name: tag, in: query, schema: {type: string}, description: Only messages with this tag.}
    - &eventTypes {name: event_types, in: query, schema: &strings {type: array, items: {type: string}}, description: Only messages of these types.}
    - &withContent {name: with_content, in: query, schema: {type: boolean, default: true}, description: "If false, payloads and responses read as an empty object."}
    - &withMsg {name: with_msg, in: query, schema: {type: boolean, default: false}, description: Include each attempt's message.}
    - &status
      name: status
      in: query
      schema: &statusNumber {type: integer, minimum: 0, maximum: 4, description: "0 success, 1 pending (not yet tried), 2 fail, 3 sending (a retry is due), 4 canceled."}
      description: "Only this status: 0 success, 1 pending, 2 fail, 3 sending, 4 canceled."
    - &statusCodeClass
      name: status_code_class
      in: query
      schema: &codeClass {type: integer, minimum: 0, maximum: 500, multipleOf: 100, description: "100 to 500 for 1xx to 5xx, or 0 for no reply."}
      description: "Only replies of this class: 100 to 500 for 1xx to 5xx, or 0 for no reply."
  responses:
    - &error
      description: |
        400, 401, 403, 404, 405, 409, 413, 429 or 5xx with a code and a sentence; 422 with the fields at fault.
        429 and 503 carry Retry-After.
      content: {application/json: {schema: {$ref: "#/components/schemas/AnyError"}}}
    - &noContent {"204": {description: Done.}, default: *error}
    - &applicationOut {description: The application., content: {application/json: {schema: {$ref: "#/components/schemas/ApplicationOut"}}}}
    - &endpointOut {description: The endpoint., content: {application/json: {schema: {$ref: "#/components/schemas/EndpointOut"}}}}
    - &secretOut {description: The current secret., content: {application/json: {schema: {$ref: "#/components/schemas/SecretOut"}}}}
    - &endpointAuthOut {description: The settings without their secrets., content: {application/json: {schema: {$ref: "#/components/schemas/EndpointAuthOut"}}}}
    - &eventTypeOut {description: The event type., content: {application/json: {schema: {$ref: "#/components/schemas/EventTypeOut"}}}}
    - &messageOut {description: The message., content: {application/json: {schema: {$ref: "#/components/schemas/MessageOut"}}}}
    - &attemptList {description: A page of attempts., content: {application/json: {schema: {$ref: "#/components/schemas/AttemptList"}}}}
    - &taskOut {description: The task., content: {application/json: {schema: {$ref: "#/components/schemas/TaskOut"}}}}
    - &countOut {description: The count., content: {application/json: {schema: {$ref: "#/components/schemas/CountOut"}}}}
    - &sourceOut {description: The source., content: {application/json: {schema: {$ref: "#/components/schemas/SourceOut"}}}}
    - &settingsOut {description: The settings in force., content: {application/json: {schema: {$ref: "#/components/schemas/SettingsOut"}}}}
    - &tenantOut {description: The tenant., content: {application/json: {schema: {$ref: "#/components/schemas/TenantOut"}}}}
  fields:
    - &identifier {type: string, minLength: 1, maxLength: 256, pattern: "^[a-zA-Z0-9_.-]+$"}
    - &name {type: string, minLength: 1, maxLength: 256}
    - &count {type: integer, format: int64, minimum: 0}
    - &optionalTime {<<: *time, nullable: true}
    - &optionalString {type: string, nullable: true}
    - &stringMap {type: object, additionalProperties: {type: string}}
    - &json {x-go-type: json.RawMessage, x-go-type-skip-optional-pointer: true}
    - &uid {<<: *identifier, nullable: true, description: "Your own unique name for it, which may not start with its id's prefix."}
    - &metadata {<<: *stringMap, description: "Your own data, at most 4 KiB."}
    - &throttleRate {type: integer, minimum: 1, maximum: 65535, nullable: true, description: The most requests a second that Surehook sends.}
    - &rateLimit {<<: *throttleRate, description: Another name for throttleRate.}
    - &contactEmails {type: array, nullable: true, maxItems: 10, items: {type: string, maxLength: 254}, description: Who is told by email when deliveries keep failing.}
    - &channels {type: array, nullable: true, minItems: 1, maxItems: 10, items: {type: string, minLength: 1, maxLength: 128, pattern: "^[a-zA-Z0-9_.:+-]+$"}}
    - &secret {<<: *optionalString, description: "Base64 of 24 to 75 bytes, after an optional whsec_. Generated if absent."}
    - &headers {<<: *stringMap, description: "Sent with every request; at most 4 KiB. Not webhook-*, svix-*, surehook-*, content-*, host or hop-by-hop names."}
    - &page
      iterator: {<<: *optionalString, description: Pass as iterator to get the next page.}
      prevIterator: {<<: *optionalString, description: "Pass as iterator to get the page before, in the same order."}
      done: {type: boolean, description: "Nothing lies further in this direction. Until then, a page may be short or empty."}
    - &list {type: object, required: [data, done, iterator]}
    # In a PATCH, Go must tell an absent field from a null one.
    - &clearable {nullable: true, x-go-type-skip-optional-pointer: true}
    - &clearableString {<<: *clearable, type: string, x-go-type: "nullable.Nullable[string]"}
    - &clearableStrings {<<: *clearable, x-go-type: "nullable.Nullable[[]string]"}
    - &clearableInt {<<: *clearable, type: integer, x-go-type: "nullable.Nullable[int]"}
    - &clearableBool {<<: *clearable, type: boolean, x-go-type: "nullable.Nullable[bool]"}
    - &clearableMetadata {<<: [*clearable, *metadata], x-go-type: "nullable.Nullable[map[string]string]"}

paths:
  /api/v1/app:
    get:
      operationId: listApplications
      tags: [Applications]
      summary: Lists applications, oldest first
      parameters:
        - *limit
        - *iterator
        - *order
        - {name: exclude_apps_with_no_endpoints, in: query, schema: {type: boolean}, description: Leave out applications that have no endpoint.}
        - {name: exclude_apps_with_disabled_endpoints, in: query, schema: {type: boolean}, description: Leave out applications whose endpoints are all disabled.}
      responses: {"200": {description: A page of applications., content: {application/json: {schema: {$ref: "#/components/schemas/ApplicationList"}}}}, default: *error}
    post:
      operationId: createApplication
      tags: [Applications]
      summary: Creates an application
      parameters:
        - *idempotencyKey
        - {name: get_if_exists, in: query, schema: {type: boolean}, description: "If the uid is taken, answer 200 with that application, unchanged, instead of 409."}
      requestBody: &applicationIn {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ApplicationIn"}}}}
      responses: {"200": *applicationOut, "201": *applicationOut, default: *error}
  /api/v1/app/{app}:
    parameters: [*app]
    get:
      operationId: getApplication
      tags: [Applications]
      summary: Returns an application
      responses: {"200": *applicationOut, default: *error}
    put:
      operationId: putApplication
      tags: [Applications]
      summary: Replaces an application, or creates it with the path's value as its uid
      description: contactEmails is kept if it is absent, and reset by null.
      requestBody: *applicationIn
      responses: {"200": *applicationOut, "201": *applicationOut, default: *error}
    patch:
      operationId: patchApplication
      tags: [Applications]
      summary: Changes the given fields of an application
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ApplicationPatch"}}}}
      responses: {"200": *applicationOut, default: *error}
    delete:
      operationId: deleteApplication
      tags: [Applications]
      summary: Deletes an application and erases its data
      responses: *noContent

  /api/v1/app/{app}/endpoint:
    parameters: [*app]
    get: &listEndpoints
      operationId: listEndpoints
      tags: [Endpoints]
      summary: Lists endpoints, newest first
      parameters: [*limit, *iterator, *order]
      responses: {"200": {description: A page of endpoints., content: {application/json: {schema: {$ref: "#/components/schemas/EndpointList"}}}}, default: *error}
    post: &createEndpoint
      operationId: createEndpoint
      tags: [Endpoints]
      summary: Creates an endpoint
      parameters: [*idempotencyKey]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/EndpointIn"}}}}
      responses: {"201": *endpointOut, default: *error}
  /api/v1/app/{app}/endpoint/{endpoint}:
    parameters: [*app, *endpoint]
    get: &getEndpoint
      operationId: getEndpoint
      tags: [Endpoints]
      summary: Returns an endpoint
      responses: {"200": *endpointOut, default: *error}
    put: &putEndpoint
      operationId: putEndpoint
      tags: [Endpoints]
      summary: Replaces an endpoint, or creates it with the path's value as its uid
      description: |
        The secret, headers and authentication are kept. So are contactEmails, filter, format, ordering, maxConcurrency, paused
        and pausedUntil, and for a source's endpoint eventTypes and channels, if they are absent; null resets one.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/EndpointPut"}}}}
      responses: {"200": *endpointOut, "201": *endpointOut, default: *error}
    patch: &patchEndpoint
      operationId: patchEndpoint
      tags: [Endpoints]
      summary: Changes the given fields of an endpoint
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/EndpointPatch"}}}}
      responses: {"200": *endpointOut, default: *error}
    delete: &deleteEndpoint
      operationId: deleteEndpoint
      tags: [Endpoints]
      summary: Deletes an endpoint and cancels its pending deliveries
      responses: *noContent
  /api/v1/app/{app}/endpoint/{endpoint}/secret:
    parameters: [*app, *endpoint]
    get: &getSecret
      operationId: getEndpointSecret
      tags: [Endpoints]
      summary: Returns the signing secret
      responses: {"200": *secretOut, default: *error}
  /api/v1/app/{app}/endpoint/{endpoint}/secret/rotate:
    parameters: [*app, *endpoint]
    post: &rotateSecret
      operationId: rotateEndpointSecret
      tags: [Endpoints]
      summary: Replaces the signing secret
      description: The old secret signs too until the grace period ends. A rotation that would leave over 10 old secrets live is a 400.
      parameters: [*idempotencyKey]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/SecretRotateIn"}}}}
      responses: {"200": *secretOut, default: *error}
  /api/v1/app/{app}/endpoint/{endpoint}/secret/previous:
    parameters: [*app, *endpoint]
    delete: &deletePreviousSecrets
      operationId: deletePreviousEndpointSecrets
      tags: [Endpoints]
      summary: Ends every old secret now
      responses: *noContent
  /api/v1/app/{app}/endpoint/{endpoint}/headers:
    parameters: [*app, *endpoint]
    get: &getHeaders
      operationId: getEndpointHeaders
      tags: [Endpoints]
      summary: Returns the custom headers
      responses: {"200": {description: The headers., content: {application/json: {schema: {$ref: "#/components/schemas/HeadersOut"}}}}, default: *error}
    put: &putHeaders
      operationId: putEndpointHeaders
      tags: [Endpoints]
      summary: Replaces the custom headers
      description: Sensitive headers are kept, unless they are null or `sensitive` is given without them. An empty `headers` with no `sensitive` removes all.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/HeadersIn"}}}}
      responses: *noContent
    patch: &patchHeaders
      operationId: patchEndpointHeaders
      tags: [Endpoints]
      summary: Sets or removes some custom headers
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/HeadersPatch"}}}}
      responses: *noContent
  /api/v1/app/{app}/endpoint/{endpoint}/auth:
    parameters: [*app, *endpoint]
    get: &getEndpointAuth
      operationId: getEndpointAuth
      tags: [Endpoints]
      summary: Returns the OAuth2 and TLS settings, without their secrets
      description: An endpoint that has none gives an empty object.
      responses: {"200": *endpointAuthOut, default: *error}
    put: &putEndpointAuth
      operationId: putEndpointAuth
      tags: [Endpoints]
      summary: Replaces the OAuth2 and TLS settings
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/EndpointAuthIn"}}}}
      responses: {"200": *endpointAuthOut, default: *error}
    delete: &deleteEndpointAuth
      operationId: deleteEndpointAuth
      tags: [Endpoints]
      summary: Removes the OAuth2 and TLS settings
      responses: *noContent
  /api/v1/app/{app}/endpoint/{endpoint}/verify:
    parameters: [*app, *endpoint]
    post:
      operationId: verifyEndpoint
      tags: [Endpoints]
      summary: Runs the webhook-challenge handshake, which shows that the customer controls the URL
      parameters: [*idempotencyKey]
      responses: {"200": {description: The outcome., content: {application/json: {schema: {$ref: "#/components/schemas/VerifyOut"}}}}, default: *error}
  /api/v1/app/{app}/endpoint/{endpoint}/send-example:
    parameters: [*app, *endpoint]
    post:
      operationId: sendExample
      tags: [Endpoints]
      summary: Sends an example from an event type's schema to this endpoint only
      parameters: [*idempotencyKey]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ExampleIn"}}}}
      responses: {"202": *messageOut, default: *error}
  /api/v1/app/{app}/endpoint/{endpoint}/stats:
    parameters: [*app, *endpoint]
    get: &getEndpointStats
      operationId: getEndpointStats
      tags: [Endpoints]
      summary: Counts an endpoint's deliveries by status
      parameters: [*since, *until]
      responses: {"200": {description: The counts., content: {application/json: {schema: {$ref: "#/components/schemas/EndpointStats"}}}}, default: *error}
  /api/v1/app/{app}/endpoint/{endpoint}/attempt-stats:
    parameters: [*app, *endpoint]
    get:
      operationId: getEndpointAttemptStats
      tags: [Endpoints]
      summary: Counts an endpoint's attempts by outcome
      parameters: [*since, *until]
      responses: {"200": {description: The counts., content: {application/json: {schema: {$ref: "#/components/schemas/AttemptStats"}}}}, default: *error}
  /api/v1/filter/test:
    post:
      operationId: testFilter
      tags: [Endpoints]
      summary: Tries a filter on a sample message
      parameters: [*idempotencyKey]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/FilterTestIn"}}}}
      responses: {"200": {description: The outcome., content: {application/json: {schema: {$ref: "#/components/schemas/FilterTestOut"}}}}, default: *error}

  /api/v1/event-type:
    get:
      operationId: listEventTypes
      tags: [Event types]
      summary: Lists event types by name
      parameters:
        - *limit
        - *iterator
        - *order
        - {name: include_archived, in: query, schema: {type: boolean}, description: Include archived types.}
        - {name: archive_status, in: query, schema: {$ref: "#/components/schemas/ArchiveStatus"}, description: Overrides include_archived.}
        - {name: with_content, in: query, schema: {type: boolean, default: false}, description: Include the schemas.}
      responses: {"200": {description: A page of event types., content: {application/json: {schema: {$ref: "#/components/schemas/EventTypeList"}}}}, default: *error}
    post:
      operationId: createEventType
      tags: [Event types]
      summary: Creates an event type, or revives an archived one
      parameters: [*idempotencyKey]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/EventTypeIn"}}}}
      responses: {"201": *eventTypeOut, default: *error}
  /api/v1/event-type/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}, description: The event type's name.}]
    get:
      operationId: getEventType
      tags: [Event types]
      summary: Returns an event type
      responses: {"200": *eventTypeOut, default: *error}
    put:
      operationId: putEventType
      tags: [Event types]
      summary: Replaces or creates an event type
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/EventTypePut"}}}}
      responses: {"200": *eventTypeOut, "201": *eventTypeOut, default: *error}
    patch:
      operationId: patchEventType
      tags: [Event types]
      summary: Changes the given fields of an event type
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/EventTypePatch"}}}}
      responses: {"200": *eventTypeOut, default: *error}
    delete:
      operationId: deleteEventType
      tags: [Event types]
      summary: Archives or erases an event type
      parameters: [{name: expunge, in: query, schema: {type: boolean}, description: Erase it instead of archiving it.}]
      responses: *noContent
  /api/v1/event-type/import/openapi:
    post:
      operationId: importEventTypes
      tags: [Event types]
      summary: Creates or updates event types from an OpenAPI document's webhooks or x-webhooks
      parameters: [*idempotencyKey]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/EventTypeImportIn"}}}}
      responses: {"200": {description: What changed or would change., content: {application/json: {schema: {$ref: "#/components/schemas/EventTypeImportOut"}}}}, default: *error}

  /api/v1/app/{app}/msg:
    parameters: [*app]
    get: &listMessages
      operationId: listMessages
      tags: [Messages]
      summary: Lists messages, newest first
      parameters: [*limit, *iterator, *order, *before, *after, *channel, *tag, *eventTypes, *withContent]
      responses: {"200": {description: A page of messages., content: {application/json: {schema: {$ref: "#/components/schemas/MessageList"}}}}, default: *error}
    post:
      operationId: sendMessage
      tags: [Messages]
      summary: Sends a message to every endpoint that matches it
      description: 202 means that the message and its deliveries are durably stored. A repeated eventId is a 409 with the first message's id.
      parameters: [*idempotencyKey, *withContent]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MessageIn"}}}}
      responses: {"202": *messageOut, default: *error}
  /api/v1/msg/batch:
    post:
      operationId: sendBatch
      tags: [Messages]
      summary: Sends up to 1,000 messages to any of the tenant's applications
      description: |
        A bad or repeated message does not fail the rest. After a refusal that can be retried, though,
        later messages with the same orderingKey are refused too.
      parameters: [*idempotencyKey]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/BatchIn"}}}}
      responses: {"200": {description: A result for each message., content: {application/json: {schema: {$ref: "#/components/schemas/BatchOut"}}}}, default: *error}
  /api/v1/app/{app}/msg/precheck/active:
    parameters: [*app]
    post:
      operationId: precheckMessage
      tags: [Messages]
      summary: Tells whether any enabled endpoint listens for such a message
      parameters: [*idempotencyKey]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PrecheckIn"}}}}
      responses: {"200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/PrecheckOut"}}}}, default: *error}
  /api/v1/app/{app}/msg/{message}:
    parameters: [*app, *message]
    get: &getMessage
      operationId: getMessage
      tags: [Messages]
      summary: Returns a message
      parameters: [*withContent]
      responses: {"200": *messageOut, default: *error}
  /api/v1/app/{app}/msg/{message}/content:
    parameters: [*app, *message]
    delete: &expungeMessage
      operationId: expungeMessage
      tags: [Messages]
      summary: Erases a message's payload and cancels its pending deliveries
      responses: *noContent
  /api/v1/app/{app}/msg/bulk-expunge:
    parameters: [*app]
    post:
      operationId: expungeMessages
      tags: [Messages]
      summary: Erases the payloads of the given messages
      parameters: [*idempotencyKey]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/BulkExpungeIn"}}}}
      responses: {"200": {description: A result for each id., content: {application/json: {schema: {$ref: "#/components/schemas/BulkExpungeOut"}}}}, default: *error}
  /api/v1/app/{app}/msg/expunge-all-contents:
    parameters: [*app]
    post:
      operationId: expungeAllMessages
      tags: [Messages]
      summary: Erases the payloads of all of an application's messages
      parameters: [*idempotencyKey]
      responses: {"202": *taskOut, default: *error}

  /api/v1/app/{app}/endpoint/{endpoint}/msg:
    parameters: [*app, *endpoint]
    get: &listEndpointMessages
      operationId: listEndpointMessages
      tags: [Deliveries]
      summary: Lists the messages bound for an endpoint, newest first, with each delivery's status
      parameters: [*limit, *iterator, *order, *before, *after, *channel, *tag, *eventTypes, *withContent, *status]
      responses: {"200": {description: A page of messages., content: {application/json: {schema: {$ref: "#/components/schemas/EndpointMessageList"}}}}, default: *error}
  /api/v1/app/{app}/msg/{message}/endpoint:
    parameters: [*app, *message]
    get: &listMessageEndpoints
      operationId: listMessageEndpoints
      tags: [Deliveries]
      summary: Lists a message's endpoints, oldest first and deleted ones too, with each delivery's status
      parameters: [*limit, *iterator, *order]
      responses: {"200": {description: A page of endpoints., content: {application/json: {schema: {$ref: "#/components/schemas/MessageEndpointList"}}}}, default: *error}
  /api/v1/app/{app}/attempt/endpoint/{endpoint}:
    parameters: [*app, *endpoint]
    get: &listEndpointAttempts
      operationId: listEndpointAttempts
      tags: [Deliveries]
      summary: Lists an endpoint's attempts, newest first
      parameters: [*limit, *iterator, *order, *before, *after, *channel, *tag, *eventTypes, *withContent, *status, *statusCodeClass, *withMsg]
      responses: {"200": *attemptList, default: *error}
  /api/v1/app/{app}/attempt/msg/{message}:
    parameters: [*app, *message]
    get: &listMessageAttempts
      operationId: listMessageAttempts
      tags: [Deliveries]
      summary: Lists a message's attempts, newest first
      parameters: [*limit, *iterator, *order, *before, *after, *channel, *tag, *eventTypes, *withContent, *status, *statusCodeClass, *withMsg,
        {name: endpoint_id, in: query, schema: {type: string}, description: Only attempts to the endpoint with this id or uid.}]
      responses: {"200": *attemptList, default: *error}
  /api/v1/app/{app}/msg/{message}/attempt/{attempt}:
    parameters: [*app, *message, *attempt]
    get: &getAttempt
      operationId: getAttempt
      tags: [Deliveries]
      summary: Returns an attempt
      responses: {"200": {description: The attempt., content: {application/json: {schema: {$ref: "#/components/schemas/AttemptOut"}}}}, default: *error}
  /api/v1/app/{app}/msg/{message}/attempt/{attempt}/content:
    parameters: [*app, *message, *attempt]
    delete:
      operationId: expungeAttempt
      tags: [Deliveries]
      summary: Erases an attempt's response, which then reads EXPUNGED
      responses: *noContent
  /api/v1/dead-letter:
    get: &listDeadLetters
      operationId: listDeadLetters
      tags: [Deliveries]
      summary: Lists the tenant's failed deliveries, newest first
      parameters: [*limit, *iterator, *order, *before, *after]
      responses: {"200": {description: A page of failed deliveries., content: {application/json: {schema: {$ref: "#/components/schemas/DeadLetterList"}}}}, default: *error}
  /api/v1/app/{app}/dead-letter:
    parameters: [*app]
    get: {<<: *listDeadLetters, operationId: listApplicationDeadLetters, summary: "Lists an application's failed deliveries, newest first"}
  /api/v1/ledger:
    get: &listLedger
      operationId: listLedger
      tags: [Deliveries]
      summary: Lists the tenant's messages with the state of their deliveries, by application and then oldest first
      description: For reconciling very many messages. Examples are left out. A page may be short or empty, and leads only forward.
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 10000}, description: "Messages to look at: 1 to 10,000, by default the most."}
        - *iterator
        - *before
        - *after
        - *eventTypes
      responses: {"200": {description: A page of messages., content: {application/json: {schema: {$ref: "#/components/schemas/LedgerList"}}}}, default: *error}
  /api/v1/app/{app}/ledger:
    parameters: [*app]
    get: {<<: *listLedger, operationId: listApplicationLedger, summary: "Lists an application's messages with the state of their deliveries, oldest first"}
  /api/v1/app/{app}/endpoint/{endpoint}/blocked:
    parameters: [*app, *endpoint]
    get: &listBlockedKeys
      operationId: listBlockedKeys
      tags: [Deliveries]
      summary: Lists the deliveries that hold back others on an ordered endpoint
      parameters: [*limit, *iterator, {name: ordering_key, in: query, schema: {type: string}, description: Only this ordering key.}]
      responses: {"200": {description: A page of blocked keys., content: {application/json: {schema: {$ref: "#/components/schemas/BlockedKeyList"}}}}, default: *error}
  /api/v1/app/{app}/msg/{message}/endpoint/{endpoint}/skip:
    parameters: [*app, *message, *endpoint]
    post: &skipDelivery
      operationId: skipDelivery
      tags: [Deliveries]
      summary: Fails a pending delivery as skipped, so that those behind it can go
      parameters: [*idempotencyKey]
      responses: *noContent

  /api/v1/app/{app}/msg/{message}/endpoint/{endpoint}/resend:
    parameters: [*app, *message, *endpoint]
    post: &resendMessage
      operationId: resendMessage
      tags: [Replay]
      summary: Makes one more attempt to deliver a message to an endpoint
      description: A resend that is waiting or in flight absorbs this one. An erased or corrupt payload is a 400.
      parameters: [*idempotencyKey]
      responses: {"202": {description: The attempt is queued., content: {application/json: {schema: {$ref: "#/components/schemas/Empty"}}}}, default: *error}
  /api/v1/app/{app}/endpoint/{endpoint}/recover:
    parameters: [*app, *endpoint]
    post: &recover
      operationId: recoverFailed
      tags: [Replay]
      summary: Sends again what failed and never succeeded
      description: Failed deliveries get a fresh retry schedule, and waiting retries are brought forward.
      parameters: [*idempotencyKey]
      requestBody: &replayIn {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ReplayIn"}}}}
      responses: {"202": *taskOut, default: *error}
  /api/v1/app/{app}/endpoint/{endpoint}/recover/count:
    parameters: [*app, *endpoint]
    post: &countRecover
      operationId: countRecoverFailed
      tags: [Replay]
      summary: Counts what a recovery would send
      parameters: [*idempotencyKey]
      requestBody: *replayIn
      responses: {"200": *countOut, default: *error}
  /api/v1/app/{app}/endpoint/{endpoint}/replay-missing:
    parameters: [*app, *endpoint]
    post: &replayMissing
      <<: *recover
      operationId: replayMissing
      summary: Sends what matches the endpoint and was never sent there
      description: For an endpoint that was added, or whose subscriptions grew, after the messages came.
  /api/v1/app/{app}/endpoint/{endpoint}/replay-missing/count:
    parameters: [*app, *endpoint]
    post: {<<: *countRecover, operationId: countReplayMissing, summary: Counts what a replay of missing messages would send}
  /api/v1/app/{app}/endpoint/{endpoint}/bulk-replay:
    parameters: [*app, *endpoint]
    post: &bulkReplay
      <<: *recover
      operationId: bulkReplay
      summary: Sends again the deliveries that match
      description: Those that succeeded are sent too.
      requestBody: &bulkReplayIn {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/BulkReplayIn"}}}}
  /api/v1/app/{app}/endpoint/{endpoint}/bulk-replay/count:
    parameters: [*app, *endpoint]
    post: {<<: *countRecover, operationId: countBulkReplay, summary: Counts what a bulk replay would send, requestBody: *bulkReplayIn}

  /api/v1/auth/app-portal-access/{app}:
    parameters: [*app]
    post: &createPortalAccess
      operationId: createPortalAccess
      tags: [Portal]
      summary: Makes a portal link and token for one application
      parameters: [*idempotencyKey]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/PortalAccessIn"}}}}
      responses: {"200": {description: The link and its token., content: {application/json: {schema: {$ref: "#/components/schemas/PortalAccessOut"}}}}, default: *error}
  /api/v1/auth/logout:
    post:
      operationId: logout
      tags: [Portal]
      summary: Revokes the portal token that makes the request
      parameters: [*idempotencyKey]
      responses: *noContent
  /api/v1/auth/app/{app}/expire-all:
    parameters: [*app]
    post: &expirePortalTokens
      operationId: expirePortalTokens
      tags: [Portal]
      summary: Revokes an application's portal tokens
      parameters: [*idempotencyKey]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/PortalExpireIn"}}}}
      responses: *noContent

  /api/v1/background-task:
    get:
      operationId: listTasks
      tags: [Tasks]
      summary: Lists background tasks, newest first
      parameters:
        - *limit
        - *iterator
        - *order
        - {name: status, in: query, schema: {$ref: "#/components/schemas/TaskStatus"}, description: Only tasks with this status.}
        - {name: task, in: query, schema: {$ref: "#/components/schemas/TaskKind"}, description: Only tasks of this kind.}
      responses: {"200": {description: A page of tasks., content: {application/json: {schema: {$ref: "#/components/schemas/TaskList"}}}}, default: *error}
  /api/v1/background-task/{task}:
    parameters: [{name: task, in: path, required: true, schema: {type: string}, description: The task's id.}]
    get:
      operationId: getTask
      tags: [Tasks]
      summary: Returns a background task and its progress
      responses: {"200": *taskOut, default: *error}

  /api/v1/operational-webhook/endpoint:
    get: {<<: *listEndpoints, operationId: listOperationalEndpoints, tags: &operational [Operational endpoints]}
    post: {<<: *createEndpoint, operationId: createOperationalEndpoint, tags: *operational}
  /api/v1/operational-webhook/endpoint/{endpoint}:
    parameters: [*endpoint]
    get: {<<: *getEndpoint, operationId: getOperationalEndpoint, tags: *operational}
    put: {<<: *putEndpoint, operationId: putOperationalEndpoint, tags: *operational}
    patch: {<<: *patchEndpoint, operationId: patchOperationalEndpoint, tags: *operational}
    delete: {<<: *deleteEndpoint, operationId: deleteOperationalEndpoint, tags: *operational}
  /api/v1/operational-webhook/endpoint/{endpoint}/secret:
    parameters: [*endpoint]
    get: {<<: *getSecret, operationId: getOperationalEndpointSecret, tags: *operational}
  /api/v1/operational-webhook/endpoint/{endpoint}/secret/rotate:
    parameters: [*endpoint]
    post: {<<: *rotateSecret, operationId: rotateOperationalEndpointSecret, tags: *operational}
  /api/v1/operational-webhook/endpoint/{endpoint}/secret/previous:
    parameters: [*endpoint]
    delete: {<<: *deletePreviousSecrets, operationId: deletePreviousOperationalEndpointSecrets, tags: *operational}
  /api/v1/operational-webhook/endpoint/{endpoint}/msg:
    parameters: [*endpoint]
    get: {<<: *listEndpointMessages, operationId: listOperationalEndpointMessages, tags: *operational}

  /api/v1/operational-webhook/endpoint/{endpoint}/recover:
    parameters: [*endpoint]
    post: {<<: *recover, operationId: recoverOperationalFailed, tags: *operational}

  /api/v1/operational-webhook/endpoint/{endpoint}/headers:
    parameters: [*endpoint]
    get: {<<: *getHeaders, operationId: getOperationalEndpointHeaders, tags: *operational}
    put: {<<: *putHeaders, operationId: putOperationalEndpointHeaders, tags: *operational}
    patch: {<<: *patchHeaders, operationId: patchOperationalEndpointHeaders, tags: *operational}

  /ingest/api/v1/source:
    get:
      operationId: listSources
      tags: &sources [Sources]
      summary: Lists sources, newest first
      parameters: [*limit, *iterator, *order]
      responses: {"200": {description: A page of sources., content: {application/json: {schema: {$ref: "#/components/schemas/SourceList"}}}}, default: *error}
    post:
      operationId: createSource
      tags: *sources
      summary: Creates a source, whose ingestUrl takes a provider's webhooks
      parameters: [*idempotencyKey]
      requestBody: &sourceIn {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SourceIn"}}}}
      responses: {"201": *sourceOut, default: *error}
  /ingest/api/v1/source/{source}:
    parameters: [*source]
    get:
      operationId: getSource
      tags: *sources
      summary: Returns a source and its counts
      responses: {"200": *sourceOut, default: *error}
    put:
      operationId: putSource
      tags: *sources
      summary: Replaces a source, or creates it with the path's value as its uid
      description: |
        The URL stays, and so do a secret and verifyToken that are left out. Another secret ends the old ones at once.
        A generic-webhook without a provider keeps the one that it has.
        While the provider stays, an absent option of config is kept, and a null one is reset.
      requestBody: *sourceIn
      responses: {"200": *sourceOut, "201": *sourceOut, default: *error}
    delete:
      operationId: deleteSource
      tags: *sources
      summary: Deletes a source and erases its data
      responses: *noContent
  /ingest/api/v1/source/{source}/token/rotate:
    parameters: [*source]
    post:
      operationId: rotateSourceToken
      tags: *sources
      summary: Gives a source a new ingest URL
      description: The old one works until the grace period ends. A rotation that would leave over 3 old URLs working is a 400.
      parameters: [*idempotencyKey]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/SourceTokenRotateIn"}}}}
      responses: {"200": {description: The new URL., content: {application/json: {schema: {$ref: "#/components/schemas/SourceTokenOut"}}}}, default: *error}
  /ingest/api/v1/source/{source}/secret/rotate:
    parameters: [*source]
    post:
      operationId: rotateSourceSecret
      tags: *sources
      summary: Stores the provider's new secret
      description: The old one is honoured until the grace period ends. A rotation that would leave over 3 old secrets live is a 400.
      parameters: [*idempotencyKey]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SourceSecretRotateIn"}}}}
      responses: *noContent
  /ingest/api/v1/source/{source}/dashboard:
    parameters: [*source]
    post:
      <<: *createPortalAccess
      operationId: createSourcePortalAccess
      tags: *sources
      summary: Makes a portal link and token for one source
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/SourcePortalAccessIn"}}}}
  /ingest/api/v1/source/{source}/dashboard/expire-all:
    parameters: [*source]
    post: {<<: *expirePortalTokens, operationId: expireSourcePortalTokens, tags: *sources, summary: "Revokes a source's portal tokens"}
  /ingest/api/v1/source/{source}/endpoint:
    parameters: [*source]
    get: {<<: *listEndpoints, operationId: listSourceEndpoints, tags: *sources}
    post: {<<: *createEndpoint, operationId: createSourceEndpoint, tags: *sources}
  /ingest/api/v1/source/{source}/endpoint/{endpoint}:
    parameters: [*source, *endpoint]
    get: {<<: *getEndpoint, operationId: getSourceEndpoint, tags: *sources}
    put: {<<: *putEndpoint, operationId: putSourceEndpoint, tags: *sources}
    patch: {<<: *patchEndpoint, operationId: patchSourceEndpoint, tags: *sources}
    delete: {<<: *deleteEndpoint, operationId: deleteSourceEndpoint, tags: *sources}
  /ingest/api/v1/source/{source}/endpoint/{endpoint}/secret:
    parameters: [*source, *endpoint]
    get: {<<: *getSecret, operationId: getSourceEndpointSecret, tags: *sources}
  /ingest/api/v1/source/{source}/endpoint/{endpoint}/secret/rotate:
    parameters: [*source, *endpoint]
    post: {<<: *rotateSecret, operationId: rotateSourceEndpointSecret, tags: *sources}
  /ingest/api/v1/source/{source}/endpoint/{endpoint}/secret/previous:
    parameters: [*source, *endpoint]
    delete: {<<: *deletePreviousSecrets, operationId: deletePreviousSourceEndpointSecrets, tags: *sources}
  /ingest/api/v1/source/{source}/endpoint/{endpoint}/headers:
    parameters: [*source, *endpoint]
    get: {<<: *getHeaders, operationId: getSourceEndpointHeaders, tags: *sources}
    put: {<<: *putHeaders, operationId: putSourceEndpointHeaders, tags: *sources}
    patch: {<<: *patchHeaders, operationId: patchSourceEndpointHeaders, tags: *sources}
  /ingest/api/v1/source/{source}/endpoint/{endpoint}/auth:
    parameters: [*source, *endpoint]
    get: {<<: *getEndpointAuth, operationId: getSourceEndpointAuth, tags: *sources}
    put: {<<: *putEndpointAuth, operationId: putSourceEndpointAuth, tags: *sources}
    delete: {<<: *deleteEndpointAuth, operationId: deleteSourceEndpointAuth, tags: *sources}
  /ingest/api/v1/source/{source}/endpoint/{endpoint}/msg:
    parameters: [*source, *endpoint]
    get: {<<: *listEndpointMessages, operationId: listSourceEndpointMessages, tags: *sources}
  /ingest/api/v1/source/{source}/endpoint/{endpoint}/blocked:
    parameters: [*source, *endpoint]
    get: {<<: *listBlockedKeys, operationId: listSourceBlockedKeys, tags: *sources}

  /ingest/api/v1/source/{source}/endpoint/{endpoint}/stats:
    parameters: [*source, *endpoint]
    get: {<<: *getEndpointStats, operationId: getSourceEndpointStats, tags: *sources}
  /ingest/api/v1/source/{source}/endpoint/{endpoint}/recover:
    parameters: [*source, *endpoint]
    post: {<<: *recover, operationId: recoverSourceFailed, tags: *sources}
  /ingest/api/v1/source/{source}/endpoint/{endpoint}/replay-missing:
    parameters: [*source, *endpoint]
    post: {<<: *replayMissing, operationId: replaySourceMissing, tags: *sources}
  /ingest/api/v1/source/{source}/endpoint/{endpoint}/bulk-replay:
    parameters: [*source, *endpoint]
    post: {<<: *bulkReplay, operationId: bulkReplaySource, tags: *sources}
  /ingest/api/v1/source/{source}/msg:
    parameters: [*source]
    get: {<<: *listMessages, operationId: listSourceMessages, tags: *sources}
  /ingest/api/v1/source/{source}/msg/{message}:
    parameters: [*source, *message]
    get: {<<: *getMessage, operationId: getSourceMessage, tags: *sources}
  /ingest/api/v1/source/{source}/msg/{message}/content:
    parameters: [*source, *message]
    delete: {<<: *expungeMessage, operationId: expungeSourceMessage, tags: *sources}
  /ingest/api/v1/source/{source}/msg/{message}/endpoint:
    parameters: [*source, *message]
    get: {<<: *listMessageEndpoints, operationId: listSourceMessageEndpoints, tags: *sources}
  /ingest/api/v1/source/{source}/msg/{message}/attempt/{attempt}:
    parameters: [*source, *message, *attempt]
    get: {<<: *getAttempt, operationId: getSourceAttempt, tags: *sources}
  /ingest/api/v1/source/{source}/msg/{message}/endpoint/{endpoint}/resend:
    parameters: [*source, *message, *endpoint]
    post: {<<: *resendMessage, operationId: resendSourceMessage, tags: *sources}
  /ingest/api/v1/source/{source}/msg/{message}/endpoint/{endpoint}/skip:
    parameters: [*source, *message, *endpoint]
    post: {<<: *skipDelivery, operationId: skipSourceDelivery, tags: *sources}

  /ingest/api/v1/source/{source}/attempt/endpoint/{endpoint}:
    parameters: [*source, *endpoint]
    get: {<<: *listEndpointAttempts, operationId: listSourceEndpointAttempts, tags: *sources}
  /ingest/api/v1/source/{source}/attempt/msg/{message}:
    parameters: [*source, *message]
    get: {<<: *listMessageAttempts, operationId: listSourceMessageAttempts, tags: *sources}
  /ingest/api/v1/source/{source}/dead-letter:
    parameters: [*source]
    get: {<<: *listDeadLetters, operationId: listSourceDeadLetters, tags: *sources, summary: "Lists a source's failed deliveries, newest first"}

  /api/v1/settings:
    get:
      operationId: getSettings
      tags: [Tenant]
      summary: Returns the settings in force
      responses: {"200": *settingsOut, default: *error}
    patch:
      operationId: patchSettings
      tags: [Tenant]
      summary: Changes the given settings
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SettingsPatch"}}}}
      responses: {"200": *settingsOut, default: *error}
  /api/v1/settings/branding:
    get:
      operationId: getBranding
      tags: [Tenant]
      summary: Returns how the portal looks and where it may be embedded
      responses: &brandingOut
        "200": {description: The branding., content: {application/json: {schema: {$ref: "#/components/schemas/BrandingOut"}}}}
        default: *error
    patch:
      operationId: patchBranding
      tags: [Tenant]
      summary: Changes the given parts of the branding
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/BrandingPatch"}}}}
      responses: *brandingOut
  /api/v1/api-key:
    get: &listAPIKeys
      operationId: listApiKeys
      tags: [Tenant]
      summary: Lists API keys, newest first and revoked ones too
      parameters: [*limit, *iterator, *order]
      responses: {"200": {description: A page of keys., content: {application/json: {schema: {$ref: "#/components/schemas/APIKeyList"}}}}, default: *error}
    post: &createAPIKey
      operationId: createApiKey
      tags: [Tenant]
      summary: Creates an API key
      parameters: [*idempotencyKey]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/APIKeyIn"}}}}
      responses: {"201": {description: The key with its token., content: {application/json: {schema: {$ref: "#/components/schemas/APIKeyCreated"}}}}, default: *error}
  /api/v1/api-key/{key}:
    parameters: [*key]
    delete: &revokeAPIKey
      operationId: revokeApiKey
      tags: [Tenant]
      summary: Revokes an API key, which stops working within a second
      responses: *noContent
  /api/v1/usage:
    get: &getUsage
      operationId: getUsage
      tags: [Tenant]
      summary: Counts messages and attempts for each UTC day
      parameters: [*since, *until]
      responses: {"200": {description: The counts., content: {application/json: {schema: {$ref: "#/components/schemas/UsageOut"}}}}, default: *error}
  /api/v1/audit-log:
    get:
      operationId: listAuditLog
      tags: [Tenant]
      summary: Lists who did what, newest first
      parameters: [*limit, *iterator, *order, *before, *after]
      responses: {"200": {description: A page of entries., content: {application/json: {schema: {$ref: "#/components/schemas/AuditEntryList"}}}}, default: *error}
  /api/v1/audit-log/export:
    get:
      operationId: exportAuditLog
      tags: [Tenant]
      summary: Streams the whole audit log
      parameters: [*before, *after, {name: format, in: query, schema: {$ref: "#/components/schemas/ExportFormat"}, description: "JSON Lines, the default, or CSV."}]
      responses:
        "200": {description: One entry a line., content: {application/x-ndjson: {schema: {type: string}}, text/csv: {schema: {type: string}}}}
        default: *error

  /api/v1/admin/tenant:
    get:
      <<: &admin {tags: [Admin], security: [{adminBearer: []}]}
      operationId: listTenants
      summary: Lists tenants, newest first
      parameters: [*limit, *iterator, *order]
      responses: {"200": {description: A page of tenants., content: {application/json: {schema: {$ref: "#/components/schemas/TenantList"}}}}, default: *error}
    post:
      <<: *admin
      operationId: createTenant
      summary: Creates a tenant and its first API key
      parameters: [*idempotencyKey]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/TenantIn"}}}}
      responses: {"201": {description: The tenant with its key., content: {application/json: {schema: {$ref: "#/components/schemas/TenantCreated"}}}}, default: *error}
  /api/v1/admin/tenant/{tenant}:
    parameters: [*tenant]
    get:
      <<: *admin
      operationId: getTenant
      summary: Returns a tenant
      responses: {"200": *tenantOut, default: *error}
    patch:
      <<: *admin
      operationId: patchTenant
      summary: Renames, suspends or limits a tenant
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/TenantPatch"}}}}
      responses: {"200": *tenantOut, default: *error}
    delete:
      <<: *admin
      operationId: deleteTenant
      summary: Deletes a tenant and erases its data
      responses: *noContent
  /api/v1/admin/tenant/{tenant}/api-key:
    parameters: [*tenant]
    get: {<<: [*admin, *listAPIKeys], operationId: listTenantApiKeys}
    post: {<<: [*admin, *createAPIKey], operationId: createTenantApiKey}
  /api/v1/admin/tenant/{tenant}/api-key/{key}:
    parameters: [*tenant, *key]
    delete: {<<: [*admin, *revokeAPIKey], operationId: revokeTenantApiKey}
  /api/v1/admin/tenant/{tenant}/usage:
    parameters: [*tenant]
    get: {<<: [*admin, *getUsage], operationId: getTenantUsage}

  /api/v1/health:
    get:
      operationId: checkHealth
      tags: [Server]
      security: []
      summary: Succeeds while the server is up
      responses: *noContent
  /api/v1/openapi.yaml:
    get:
      operationId: getContract
      tags: [Server]
      security: []
      summary: Returns the API's OpenAPI document
      responses: {"200": {description: The document., content: {application/yaml: {schema: {type: object}}}}, default: *error}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: "A tenant's API key, or a portal token for one application."}
    adminBearer: {type: http, scheme: bearer, description: The operator's admin token.}

  schemas:
    Order: {type: string, enum: [ascending, descending]}
    Empty: {type: object, x-go-type: "struct{}"}
    AnyError: {oneOf: [{$ref: "#/components/schemas/ErrorOut"}, {$ref: "#/components/schemas/ValidationErrorOut"}]}
    ErrorOut:
      type: object
      required: [code, detail]
      properties:
        code: {type: string, description: "A stable name such as authentication_failed, not_found, conflict or payload_too_large."}
        detail: {type: string}
        id: {type: string, description: "For a repeated eventId, the first message's id."}
    ValidationErrorOut:
      type: object
      required: [detail]
      properties:
        detail: {type: array, items: {$ref: "#/components/schemas/FieldError"}}
    FieldError:
      type: object
      required: [loc, msg, type]
      properties:
        loc: {<<: *strings, description: "The path to the field, starting with body, query or path."}
        msg: {type: string}
        type: {type: string}

    ApplicationIn:
      type: object
      required: [name]
      properties: &applicationFields
        name: *name
        uid: *uid
        throttleRate: *throttleRate
        rateLimit: *rateLimit
        contactEmails: *contactEmails
        metadata: *metadata
    ApplicationPatch:
      type: object
      properties:
        name: *name
        <<: &sharedPatchFields
          uid: {<<: [*clearableString, *uid]}
          throttleRate: {<<: [*clearableInt, *throttleRate]}
          rateLimit: {<<: [*clearableInt, *rateLimit]}
          contactEmails: {<<: [*clearableStrings, *contactEmails]}
          metadata: *clearableMetadata
    ApplicationOut:
      type: object
      required: [id, name, metadata, createdAt, updatedAt]
      properties: {<<: *applicationFields, id: {type: string}, createdAt: *time, updatedAt: *time}
    ApplicationList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/ApplicationOut"}}}}

    Ordering:
      type: string
      enum: [none, strict, key]
      description: Whether messages go in any order (the default), one at a time, or one at a time for each orderingKey.
    Format:
      type: string
      enum: [raw, cloudevents-structured, cloudevents-binary]
      x-enum-varnames: [Raw, CloudEventsStructured, CloudEventsBinary]
      description: The payload as it was sent (the default), or CloudEvents 1.0.
    DisabledReason:
      type: string
      enum: [manual, gone, failing]
      description: Disabled by hand, by a 410 reply, or by days of failure with no success.
    EndpointPut:
      type: object
      required: [url]
      properties:
        <<: &endpointFields
          url: &url {type: string, minLength: 1, maxLength: 2048, description: "HTTPS to a public address, unless the operator allows more."}
          description: &endpointDescription {type: string, maxLength: 4096}
          uid: *uid
          throttleRate: *throttleRate
          rateLimit: *rateLimit
          disabled: &disabled {type: boolean, description: "Messages for a disabled endpoint are recorded as failed, and can be recovered."}
          eventTypes: &subscriptions
            type: array
            nullable: true
            minItems: 1
            items: {type: string, minLength: 1, maxLength: 256}
            description: Registered types that are not archived, or patterns such as invoice.*. Absent means all.
          filterTypes: &filterTypes {<<: *subscriptions, description: Another name for eventTypes.}
          channels: &endpointChannels {<<: *channels, description: "If set, a message must share one of these."}
          metadata: *metadata
          version: &version {type: integer, minimum: 1, description: Accepted for older clients. Replies always say 1.}
          paused: &paused {type: boolean, description: "Messages for a paused endpoint wait, and none is lost."}
          pausedUntil: &pausedUntil {<<: *optionalTime, description: When the pause ends by itself.}
          ordering: {$ref: "#/components/schemas/Ordering"}
          filter: &filter {<<: *optionalString, maxLength: 4096, description: "A CEL expression over a message's type, channels and payload. Only matching messages are sent."}
          format: {$ref: "#/components/schemas/Format"}
          maxConcurrency: &maxConcurrency {type: integer, minimum: 1, maximum: 1000, nullable: true, description: The most requests in flight at once.}
          contactEmails: *contactEmails
        paused: &nullablePaused {<<: *paused, nullable: true}
        ordering: &nullableOrdering {allOf: [{$ref: "#/components/schemas/Ordering"}], nullable: true}
        format: &nullableFormat {allOf: [{$ref: "#/components/schemas/Format"}], nullable: true}
    EndpointIn:
      type: object
      required: [url]
      properties:
        <<: *endpointFields
        secret: *secret
        headers: {<<: *headers, nullable: true}
        sensitiveHeaders: &sensitiveHeaders {<<: *strings, nullable: true, description: "Names of headers to mark as secret: their values are sent, but never returned."}
    EndpointPatch:
      type: object
      properties:
        <<: *sharedPatchFields
        url: *url
        description: {<<: [*clearableString, *endpointDescription]}
        disabled: *disabled
        eventTypes: {<<: [*clearableStrings, *subscriptions]}
        filterTypes: {<<: [*clearableStrings, *filterTypes]}
        channels: {<<: [*clearableStrings, *endpointChannels]}
        version: *version
        paused: *nullablePaused
        pausedUntil: {<<: [*clearable, *pausedUntil], x-go-type: "nullable.Nullable[time.Time]"}
        ordering: *nullableOrdering
        filter: {<<: [*clearableString, *filter]}
        format: *nullableFormat
        maxConcurrency: {<<: [*clearableInt, *maxConcurrency]}
    EndpointOut:
      type: object
      required: [id, url, description, disabled, metadata, version, paused, ordering, format, createdAt, updatedAt]
      properties: &endpointOutFields
        <<: *endpointFields
        id: {type: string}
        disabledReason: {$ref: "#/components/schemas/DisabledReason"}
        disabledAt: *optionalTime
        failingSince: {<<: *optionalTime, description: The first failure since the last success.}
        verifiedAt: {<<: *optionalTime, description: When this URL passed the webhook-challenge handshake.}
        createdAt: *time
        updatedAt: *time
    EndpointList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/EndpointOut"}}}}
    SecretOut:
      type: object
      required: [key]
      properties: {key: {type: string, description: whsec_ and base64.}}
    SecretRotateIn:
      type: object
      properties:
        key: *secret
        gracePeriodSeconds:
          {type: integer, minimum: 0, maximum: 604800, nullable: true, description: "How long the old secret still signs: 24 hours by default, up to 7 days. 0 ends every old secret now."}
    HeadersIn:
      type: object
      required: [headers]
      properties:
        headers: {<<: *headers, additionalProperties: *optionalString, x-go-type: "map[string]string"}
        sensitive: *sensitiveHeaders
    HeadersPatch:
      type: object
      required: [headers]
      properties:
        headers: {type: object, additionalProperties: *optionalString, description: Headers to set. A null value removes one.}
        deleteHeaders: {<<: *strings, description: Names to remove.}
        sensitive: *sensitiveHeaders
    HeadersOut:
      type: object
      required: [headers, sensitive]
      properties:
        headers: *stringMap
        sensitive: {<<: *strings, description: "Names of the headers whose values are hidden: those that are marked secret or named like a credential, and all of them for a token that may not read secrets."}
    OAuth2Out:
      type: object
      required: [tokenUrl, clientId]
      properties: &oauth2Fields
        tokenUrl: *url
        clientId: {type: string, minLength: 1}
        scopes: *strings
        audience: *optionalString
    OAuth2In:
      type: object
      description: The client credentials grant. Its token is sent in the Authorization header.
      required: [tokenUrl, clientId, clientSecret]
      properties: {<<: *oauth2Fields, clientSecret: {type: string, minLength: 1}}
    EndpointAuthOut:
      type: object
      properties: &endpointAuthFields
        oauth2: {allOf: [{$ref: "#/components/schemas/OAuth2Out"}], x-go-name: OAuth2}
        clientCertificate: {<<: *optionalString, description: The PEM certificate chain for mutual TLS.}
        caCertificate: {<<: *optionalString, description: The PEM certificates of a private CA to trust for this endpoint.}
    EndpointAuthIn:
      type: object
      properties:
        <<: *endpointAuthFields
        oauth2: {allOf: [{$ref: "#/components/schemas/OAuth2In"}], x-go-name: OAuth2}
        clientKey: {<<: *optionalString, description: The PEM private key of clientCertificate.}
    VerifyOut:
      type: object
      required: [verified]
      properties: {verified: {type: boolean}, cause: {<<: *optionalString, description: Why the handshake failed.}}
    ExampleIn:
      type: object
      required: [eventType]
      properties:
        eventType: {<<: *identifier, description: "A type whose schema has examples, or the built-in surehook.ping or svix.ping."}
        exampleIndex: {type: integer, minimum: 0, description: "Which example, by default the first."}
    EndpointStats:
      type: object
      required: [success, pending, sending, fail, canceled]
      properties: {success: *count, pending: *count, sending: *count, fail: *count, canceled: *count}
    AttemptStats:
      type: object
      required: [success, fail, canceled]
      properties: {success: *count, fail: *count, canceled: *count}
    FilterTestIn:
      type: object
      required: [filter, eventType, payload]
      properties: {filter: {<<: *filter, nullable: false}, eventType: *identifier, channels: *channels, payload: *json}
    FilterTestOut:
      type: object
      required: [matches]
      properties: {matches: {type: boolean}, error: {<<: *optionalString, description: Why the filter failed on this sample.}}

    ArchiveStatus: {type: string, enum: [active, archived, all]}
    EventTypePut:
      type: object
      required: [description]
      properties: &eventTypeFields
        description: {type: string}
        archived: {type: boolean, description: An archived type can be neither sent nor subscribed to.}
        deprecated: {type: boolean}
        schemas: &schemas {type: object, nullable: true, additionalProperties: *json, description: A JSON Schema (draft 7) for each version.}
        featureFlags: &featureFlags {<<: *strings, nullable: true, description: "If set, a portal token sees this type only with one of these flags."}
        groupName: &groupName {<<: *optionalString, maxLength: 256}
    EventTypeIn:
      type: object
      required: [name, description]
      properties: {<<: *eventTypeFields, name: *identifier}
    EventTypePatch:
      type: object
      properties:
        <<: *eventTypeFields
        schemas: {<<: [*clearable, *schemas], x-go-type: "nullable.Nullable[map[string]json.RawMessage]"}
        featureFlags: {<<: [*clearableStrings, *featureFlags]}
        groupName: {<<: [*clearableString, *groupName]}
    EventTypeOut:
      type: object
      required: [name, description, archived, deprecated, createdAt, updatedAt]
      properties: {<<: *eventTypeFields, name: *identifier, createdAt: *time, updatedAt: *time}
    EventTypeList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/EventTypeOut"}}}}
    EventTypeImportIn:
      type: object
      description: Give either spec or specRaw.
      properties:
        spec: {<<: *json, type: object, nullable: true, description: The OpenAPI document.}
        specRaw: {<<: *optionalString, description: The OpenAPI document as JSON or YAML text.}
        dryRun: {type: boolean, description: "Change nothing, and return what would change."}
        replaceAll: {type: boolean, description: Archive the types that the document lacks.}
    EventTypeImportOut:
      type: object
      required: [data]
      properties: {data: {$ref: "#/components/schemas/EventTypeImportResult"}}
    EventTypeImportResult:
      type: object
      required: [modified]
      properties:
        modified: {<<: *strings, description: The names of the types that changed.}
        to_modify: {type: array, nullable: true, items: {$ref: "#/components/schemas/ImportedEventType"}, description: "In a dry run, the types that would be written."}
    ImportedEventType:
      type: object
      required: [name, description, deprecated]
      properties: {name: *identifier, description: {type: string}, deprecated: {type: boolean}, schemas: *schemas, featureFlags: *featureFlags, groupName: *groupName}

    MessageIn:
      type: object
      required: [eventType, payload]
      properties: &messageInFields
        <<: &messageFields
          eventType: {<<: *identifier, description: "Need not be registered, but may not be archived."}
          payload: {<<: *json, description: "Any JSON value but null, up to 1 MiB, kept byte for byte. Once erased it reads {\"expired\":true}, and if its stored bytes are corrupt {\"corrupt\":true}."}
          eventId: {<<: *identifier, nullable: true, description: "Your own id, unique in the application for the whole retention. May not start with msg_."}
          channels: *channels
          tags: {type: array, nullable: true, maxItems: 5, items: {type: string, minLength: 1, maxLength: 128}, description: Up to 5 labels to search by.}
          deliverAt: {<<: *optionalTime, description: Hold the message until this time.}
          orderingKey: {<<: *name, nullable: true, description: Messages with one key arrive in order at endpoints whose ordering is key.}
        application: {$ref: "#/components/schemas/ApplicationIn"}
        payloadRetentionPeriod: {type: integer, minimum: 1, nullable: true, description: "Days to keep the payload, if fewer than the tenant's retention."}
        payloadRetentionHours: {type: integer, minimum: 1, nullable: true, description: The same in hours. Give at most one of the two.}
        transformationsParams: {$ref: "#/components/schemas/RawBody"}
      description: With application, whose uid must be the path's value, an unknown application is created first.
    RawBody:
      type: object
      description: A body to send in place of the payload. It need not be JSON.
      properties:
        rawPayload: {<<: *optionalString, description: "The body, up to 1 MiB."}
        headers: {<<: *stringMap, nullable: true, description: "Only content-type, by default application/json."}
    MessageOut:
      type: object
      required: [id, eventType, payload, timestamp]
      properties: &messageOutFields
        <<: *messageFields
        id: {type: string, description: Sent as webhook-id with every attempt.}
        timestamp: &acceptedAt {<<: *time, description: When the message was accepted.}
    MessageList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/MessageOut"}}}}
    BatchIn:
      type: object
      required: [messages]
      properties: {messages: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/BatchMessage"}}}
    BatchMessage:
      type: object
      required: [app, eventType, payload]
      properties: {<<: *messageInFields, app: {type: string, description: The application's id or uid.}}
    BatchOut:
      type: object
      required: [results]
      properties: {results: {type: array, items: {$ref: "#/components/schemas/BatchResult"}, description: In the order of the messages.}}
    BatchResult:
      type: object
      required: [status]
      properties:
        status: {type: integer, description: The HTTP status that a single send would get.}
        id: {type: string, description: "The message's id; for a repeated eventId (409), the first message's."}
        timestamp: *acceptedAt
        code: {type: string, description: The error's code.}
        detail: {type: string, description: Why the message was refused.}
    PrecheckIn:
      type: object
      required: [eventType]
      properties: {eventType: *identifier, channels: *channels}
    PrecheckOut:
      type: object
      required: [active]
      properties: {active: {type: boolean}}
    BulkExpungeIn:
      type: object
      properties: {ids: {<<: *strings, x-go-name: IDs, maxItems: 1000, description: "Up to 1,000 message ids or eventIds."}}
    BulkExpungeOut:
      type: object
      required: [results]
      properties: {results: {type: object, additionalProperties: {$ref: "#/components/schemas/ExpungeResult"}}}
    ExpungeResult: {type: string, enum: [expunged, not-found]}

    StatusText: {type: string, enum: [success, pending, fail, sending, canceled], description: The status as a word.}
    Reason:
      type: string
      enum: [exhausted, endpoint_disabled, filter_error, payload_corrupt, skipped, endpoint_deleted, payload_erased]
      description: Why a delivery failed or, for endpoint_deleted and payload_erased, was canceled.
    Failure:
      type: string
      enum: [dns, refused, connection, tls, timeout, blocked, redirect, status, auth, internal]
      description: The kind of fault that failed an attempt.
    EndpointMessageOut:
      type: object
      required: [id, eventType, payload, timestamp, status, statusText]
      properties:
        <<:
          - *messageOutFields
          - &deliveryFields
            status: *statusNumber
            statusText: {$ref: "#/components/schemas/StatusText"}
            nextAttempt: *optionalTime
            reason: {$ref: "#/components/schemas/Reason"}
    EndpointMessageList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/EndpointMessageOut"}}}}
    MessageEndpointOut:
      type: object
      required: [id, url, description, disabled, metadata, version, paused, ordering, format, createdAt, updatedAt, status, statusText]
      properties: {<<: [*endpointOutFields, *deliveryFields]}
    MessageEndpointList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/MessageEndpointOut"}}}}
    AttemptOut:
      type: object
      required: [id, msgId, endpointId, url, response, responseStatusCode, responseDurationMs, status, statusText, triggerType, timestamp]
      properties:
        id: {type: string}
        msgId: {type: string}
        endpointId: {type: string}
        url: {type: string}
        response: {type: string, description: The first 16 KiB of the reply.}
        responseStatusCode: {type: integer, description: 0 if no reply came.}
        responseDurationMs: *count
        status: *statusNumber
        statusText: {$ref: "#/components/schemas/StatusText"}
        triggerType: {type: integer, minimum: 0, maximum: 1, description: "0 scheduled, 1 manual."}
        failure: {$ref: "#/components/schemas/Failure"}
        cause: {<<: *optionalString, description: "Why the attempt failed, in a sentence."}
        timestamp: *time
        msg: {$ref: "#/components/schemas/MessageOut"}
    AttemptList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/AttemptOut"}}}}
    DeadLetter:
      type: object
      required: [appId, endpointId, msgId, eventType, reason, timestamp, failedAt]
      properties:
        appId: {type: string}
        endpointId: {type: string}
        msgId: {type: string}
        eventType: {type: string}
        eventId: *optionalString
        reason: {$ref: "#/components/schemas/Reason"}
        timestamp: *acceptedAt
        failedAt: *time
    DeadLetterList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/DeadLetter"}}}}
    LedgerEntry:
      type: object
      required: [appId, msgId, succeeded, undelivered]
      properties:
        appId: {type: string}
        msgId: {type: string}
        eventId: *optionalString
        succeeded: {type: integer, description: How many endpoints have taken it.}
        undelivered: {type: array, items: {$ref: "#/components/schemas/Undelivered"}, description: Its other deliveries.}
    Undelivered:
      type: object
      required: [endpointId, statusText]
      properties:
        endpointId: {type: string}
        statusText: {$ref: "#/components/schemas/StatusText"}
        reason: {$ref: "#/components/schemas/Reason"}
    LedgerList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/LedgerEntry"}}}}
    BlockedKey:
      type: object
      required: [msgId, attempts, waiting]
      properties:
        orderingKey: {<<: *optionalString, description: Absent under strict ordering.}
        msgId: {type: string, description: The message at the head of the line.}
        attempts: {type: integer, description: How often it has been tried.}
        nextAttempt: *optionalTime
        waiting: {<<: *count, description: "How many deliveries wait behind it, counted up to 10,000."}
    BlockedKeyList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/BlockedKey"}}}}

    ReplayIn:
      type: object
      required: [since]
      properties: &replayFields
        since: {<<: *time, description: Messages accepted at or after this time.}
        until: {<<: *optionalTime, description: "Messages accepted before this time, by default now."}
    BulkReplayIn:
      type: object
      required: [since]
      properties:
        <<: *replayFields
        eventTypes: {<<: *strings, nullable: true}
        channel: *optionalString
        tag: *optionalString
        status: {<<: *statusNumber, nullable: true}
        statusCodeClass: {<<: *codeClass, nullable: true}
    CountOut:
      type: object
      required: [count, atLeast]
      properties:
        count: *count
        atLeast:
          type: boolean
          description: >-
            Counting stopped at a bound, so the replay may send more than `count`, even if that is 0. It reads up to 20,000
            waiting deliveries, and up to 3,000 messages where it must look at each. The replay itself has no bound.

    Capability:
      type: string
      enum: [ViewBase, ViewEndpointSecret, ManageEndpointSecret, ManageEndpoint, CreateAttempts, ManageTransformations]
      description: What a portal token may do. ViewBase reads all but secrets; ManageEndpoint covers secrets too; CreateAttempts replays.
    PortalAccessIn:
      type: object
      description: With application, whose uid must be the path's value, an unknown application is created first.
      properties:
        application: {$ref: "#/components/schemas/ApplicationIn"}
        capabilities: &capabilities {type: array, nullable: true, items: {$ref: "#/components/schemas/Capability"}, description: All of them if none is named.}
        readOnly: &readOnly {type: boolean, nullable: true, description: Allow no change.}
        featureFlags: {<<: *strings, description: Reveal the event types that have these flags.}
        expiry: &portalExpiry {type: integer, minimum: 3600, maximum: 604800, nullable: true, description: "Seconds that the token lasts: an hour to 7 days, by default the most."}
        sessionId: &sessionId {<<: *optionalString, maxLength: 256, description: "Names the user in the audit log, and lets you revoke their tokens alone."}
    PortalAccessOut:
      type: object
      required: [url, token]
      properties: {url: {type: string}, token: {type: string}}
    PortalExpireIn:
      type: object
      properties:
        expiry: {type: integer, minimum: 0, nullable: true, description: "Seconds until the tokens stop working, by default 0."}
        sessionIds: {<<: *strings, x-go-name: SessionIDs, description: "If given, only tokens with one of these sessionIds."}

    TaskStatus: {type: string, enum: [running, finished, failed]}
    TaskKind: {type: string, enum: [endpoint.recover, endpoint.replay, endpoint.bulk-replay, application.purge_content]}
    TaskData:
      type: object
      description: Progress so far. Replays give messagesSent, and erasures messagesPurged.
      properties: {messagesSent: *count, messagesPurged: *count}
    TaskOut:
      type: object
      required: [id, status, task, data, updatedAt]
      properties:
        id: {type: string}
        status: {$ref: "#/components/schemas/TaskStatus"}
        task: {$ref: "#/components/schemas/TaskKind"}
        data: {$ref: "#/components/schemas/TaskData"}
        updatedAt: *time
    TaskList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/TaskOut"}}}}

    SettingsOut:
      type: object
      required: [retrySchedule, requestTimeoutSeconds, retentionDays, svixHeaders, validatePayloads]
      properties:
        retrySchedule: &retrySchedule {type: array, items: {type: integer, minimum: 0}, description: Seconds to wait before each retry. Empty means no retries.}
        requestTimeoutSeconds: &requestTimeout {type: integer, minimum: 1, maximum: 60, description: "How long an attempt may take, up to 60."}
        retentionDays: &retentionDays {type: integer, minimum: 1, description: "How long messages are kept, up to the operator's retention."}
        svixHeaders: &svixHeaders {type: boolean, description: Send svix-* twins of the webhook-* headers.}
        validatePayloads: &validatePayloads {type: boolean, description: Refuse with 422 a payload that breaks its event type's schema.}
    SettingsPatch:
      type: object
      description: Null returns a setting to the operator's default.
      properties:
        retrySchedule: {<<: [*clearable, *retrySchedule], items: {type: integer, minimum: 1}, x-go-type: "nullable.Nullable[[]int]"}
        requestTimeoutSeconds: {<<: [*clearableInt, *requestTimeout]}
        retentionDays: {<<: [*clearableInt, *retentionDays]}
        svixHeaders: {<<: [*clearableBool, *svixHeaders]}
        validatePayloads: {<<: [*clearableBool, *validatePayloads]}
    BrandingOut:
      type: object
      required: [embedOrigins]
      properties:
        displayName: &displayName {<<: *optionalString, description: The name on the portal. By default the tenant's.}
        color: &color {<<: *optionalString, description: "The portal's accent colour, as #rrggbb."}
        logo: &logo {<<: *optionalString, description: "A PNG, JPEG, WebP or SVG image of at most 128 KiB, as a data: URL in base64."}
        embedOrigins: &embedOrigins {type: array, maxItems: 20, items: {type: string}, description: "Origins that may show the portal in an iframe, such as https://app.example.com or https://*.example.com."}
    BrandingPatch:
      type: object
      description: Null returns a field to its default.
      properties:
        displayName: {<<: [*clearableString, *displayName]}
        color: {<<: [*clearableString, *color]}
        logo: {<<: [*clearableString, *logo]}
        embedOrigins: {<<: [*clearableStrings, *embedOrigins]}
    APIKeyKind:
      type: string
      enum: [full, send-only, read-only]
      description: Only a full key, the default, reads secrets or makes portal tokens.
    APIKeyIn:
      type: object
      required: [name]
      properties: &apiKeyFields
        name: *name
        kind: {$ref: "#/components/schemas/APIKeyKind"}
        expiresAt: *optionalTime
    APIKeyOut:
      type: object
      required: [id, name, kind, createdAt]
      properties: &apiKeyOutFields {<<: *apiKeyFields, id: {type: string}, createdAt: *time, revokedAt: *optionalTime}
    APIKeyCreated:
      type: object
      required: [id, name, kind, createdAt, token]
      properties: {<<: *apiKeyOutFields, token: {type: string, description: The bearer token. It is not shown again.}}
    APIKeyList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/APIKeyOut"}}}}
    UsageOut:
      type: object
      required: [data]
      properties: {data: {type: array, items: {$ref: "#/components/schemas/UsageDay"}, description: Oldest first.}}
    UsageDay:
      type: object
      required: [day, messages, attempts]
      properties:
        day: {type: string, format: date, x-go-type: string, description: "The UTC date, as YYYY-MM-DD."}
        messages: *count
        attempts: *count
    AuditActor:
      type: object
      required: [kind]
      properties:
        kind: {type: string, description: "The kind of credential, such as an API key or a portal token."}
        id: {<<: *optionalString, description: The key's or token's id.}
        name: {<<: *optionalString, description: "The key's name, or the portal token's sessionId."}
    AuditEntry:
      type: object
      required: [id, actor, action, timestamp]
      properties:
        id: {type: string}
        actor: {$ref: "#/components/schemas/AuditActor"}
        action: {type: string, description: What was done.}
        appId: *optionalString
        target: {<<: *optionalString, description: The id of what it was done to.}
        timestamp: *time
    AuditEntryList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}}}
    ExportFormat: {type: string, enum: [jsonl, csv]}

    SourceType:
      type: string
      enum: [stripe, github, meta, shopify, svix, generic-webhook]
      description: Svix's name for the provider. svix is any Standard Webhooks sender. A generic-webhook verifies nothing unless it names a provider.
    SourceProvider:
      type: string
      enum: [stripe, razorpay, meta, github, shopify, standard-webhooks, hmac, none]
      description: Whose scheme verifies the requests. Give razorpay, hmac or none with the type generic-webhook; the other types imply theirs.
    SignatureAlgorithm: {type: string, enum: [sha256, sha512, sha1], description: "For hmac: by default sha256."}
    SignatureEncoding: {type: string, enum: [hex, base64], description: "For hmac: by default hex."}
    SourceConfigOut:
      type: object
      description: An option that does not apply to the provider is a 422.
      properties: &sourceOptions
        toleranceSeconds: {type: integer, minimum: 1, maximum: 604800, description: "How far from now a signed timestamp may be, by default 300."}
        uniqueBodies: {type: boolean, description: "Drop a body that was seen before as a repeat, whatever its id."}
        signatureHeader: {type: string, description: "For hmac, which requires it: the header that holds the signature."}
        signaturePrefix: {type: string, description: "For hmac: what comes before a signature, such as sha256=."}
        algorithm: {$ref: "#/components/schemas/SignatureAlgorithm"}
        encoding: {$ref: "#/components/schemas/SignatureEncoding"}
        signedContent: {type: string, description: "For hmac: a template of what is signed, with {body} and perhaps {timestamp} and {id}. By default the body alone."}
        timestampHeader: {type: string, description: "For hmac: the header that holds the signed time, in Unix seconds."}
        idHeader: {type: string, description: "For hmac and none: the header whose value repeats share."}
        idPointers: {<<: *strings, maxItems: 10, description: "For hmac and none: JSON pointers to the values that repeats share."}
        typeHeader: {type: string, description: "For hmac, none and standard-webhooks: the header that holds the event type."}
        typePointer: {type: string, description: "For hmac, none and standard-webhooks: a JSON pointer to the event type, by default /type."}
    SourceConfigIn:
      type: object
      properties:
        <<: *sourceOptions
        secret: {<<: *optionalString, maxLength: 1024, description: "The provider's signing secret, as it shows it. It is never returned. A source of a signing provider that is created without it rejects every request until it is set."}
        verifyToken: {<<: *optionalString, maxLength: 1024, description: "For meta, which requires it: what its handshake must present. It is never returned."}
    SourceIn:
      type: object
      required: [name, type]
      properties: &sourceFields
        name: *name
        uid: *uid
        metadata: *metadata
        type: {$ref: "#/components/schemas/SourceType"}
        provider: {$ref: "#/components/schemas/SourceProvider"}
        config: {$ref: "#/components/schemas/SourceConfigIn"}
    SourceOut:
      type: object
      required: [id, name, metadata, type, provider, config, hasSecret, counts, createdAt, updatedAt]
      properties:
        <<: *sourceFields
        id: {type: string}
        config: {$ref: "#/components/schemas/SourceConfigOut"}
        ingestUrl: {<<: *optionalString, description: "The URL to give the provider. It is a credential, and only a full key sees it."}
        hasSecret: {type: boolean, description: "Whether a secret is set. Without one, every request is rejected unless the provider is none."}
        oldSecretsUntil: {<<: *optionalTime, description: When the last secret that was rotated out expires.}
        oldUrlsUntil: {<<: *optionalTime, description: When the last URL that was rotated out expires.}
        counts: {$ref: "#/components/schemas/SourceCounts"}
        createdAt: *time
        updatedAt: *time
    SourceCounts:
      type: object
      description: What became of the requests to the source's URL since it was created. Those that other nodes answered show within a few seconds.
      required: [accepted, repeated, rejected, tooLarge]
      properties:
        accepted: {<<: *count, description: Stored as messages. Each update of a Meta batch counts.}
        repeated: {<<: *count, description: Answered 200 and dropped.}
        rejected: {<<: *count, description: "Refused for their signature, timestamp or verify token."}
        tooLarge: {<<: *count, description: "Rejected for a body over 25 MiB, or 4 MiB for meta."}
        lastAcceptedAt: *optionalTime
        lastRejectedAt: *optionalTime
        lastRejection: {<<: *optionalString, description: Why the latest was rejected.}
    SourceList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/SourceOut"}}}}
    SourceTokenRotateIn:
      type: object
      properties:
        gracePeriodSeconds: &sourceGrace
          {type: integer, minimum: 0, maximum: 2592000, nullable: true, description: "How long the old one still works: 48 hours by default, up to 30 days. 0 ends every old one now."}
    SourceTokenOut:
      type: object
      required: [ingestUrl]
      properties: {ingestUrl: {type: string}}
    SourceSecretRotateIn:
      type: object
      required: [secret]
      properties: {secret: {type: string, minLength: 1, maxLength: 1024}, gracePeriodSeconds: *sourceGrace}
    SourcePortalAccessIn:
      type: object
      properties: {capabilities: *capabilities, readOnly: *readOnly, expiry: *portalExpiry, sessionId: *sessionId}

    Environment: {type: string, enum: [production, staging], description: "A label shown on the tenant's pages, by default production."}
    TenantLimits:
      type: object
      description: An absent limit is the operator's default.
      properties:
        requestsPerSecond: &requestsPerSecond {type: integer, minimum: 1, nullable: true, description: API requests a second.}
        maxEndpoints: &maxEndpoints {type: integer, minimum: 1, nullable: true, description: Endpoints in all applications together.}
        maxBacklog: &maxBacklog {type: integer, minimum: 1, nullable: true, description: Pending deliveries.}
    TenantLimitsPatch:
      type: object
      description: An absent limit is kept, and a null one removed.
      properties:
        requestsPerSecond: {<<: [*clearableInt, *requestsPerSecond]}
        maxEndpoints: {<<: [*clearableInt, *maxEndpoints]}
        maxBacklog: {<<: [*clearableInt, *maxBacklog]}
    TenantIn:
      type: object
      required: [name]
      properties: &tenantFields
        name: *name
        environment: {$ref: "#/components/schemas/Environment"}
        limits: {$ref: "#/components/schemas/TenantLimits"}
    TenantPatch:
      type: object
      properties: {name: *name, suspended: {type: boolean}, limits: {$ref: "#/components/schemas/TenantLimitsPatch"}}
    TenantOut:
      type: object
      required: [id, name, environment, suspended, limits, createdAt]
      properties: &tenantOutFields {<<: *tenantFields, id: {type: string}, suspended: {type: boolean}, createdAt: *time}
    TenantCreated:
      type: object
      required: [id, name, environment, suspended, limits, createdAt, apiKey]
      properties: {<<: *tenantOutFields, apiKey: {type: string, description: The token of a full API key. It is not shown again.}}
    TenantList: {<<: *list, properties: {<<: *page, data: {type: array, items: {$ref: "#/components/schemas/TenantOut"}}}}
