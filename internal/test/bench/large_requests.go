package bench

import "slices"

// The requests of the reads and pages phases. {KIND} is an endpoint of a kind from listEndpointKinds, and {KIND-app} is its
// application. {busy}, {failed} and {idle} belong to the application {large}.

const largeApp = "/api/v1/app/{large}"

func listEndpointKinds() []string {
	return []string{"busy", "failed", "idle", "paused", "retrying", "typical"}
}

func buildGets(prefix string, suffixes ...string) (reads []readRequest) {
	for _, suffix := range suffixes {
		reads = append(reads, readRequest{path: prefix + suffix})
	}
	return reads
}

func buildListRequests() []readRequest {
	reads := slices.Concat(
		buildGets("/api/v1/app", "", "?limit=250", "?order=ascending", "?exclude_apps_with_no_endpoints=true", "?exclude_apps_with_disabled_endpoints=true"),
		buildGets("/api/v1", "/event-type", "/event-type?with_content=true", "/background-task", "/background-task?status=failed",
			"/operational-webhook/endpoint", "/settings", "/api-key", "/usage", "/usage?since={start}&until={now}",
			"/audit-log", "/audit-log?before={middle}", "/audit-log/export"),
		buildGets(sourcesPath, ""),
		buildGets(largeApp, "", "/endpoint", "/endpoint/{busy}", "/msg/{oldest}", "/msg/"+rareLabel, "/msg/{oldest}/endpoint", "/msg/{oldest}/attempt/{attempt}",
			"/attempt/msg/{oldest}", "/attempt/msg/{oldest}?status=2", "/attempt/msg/{oldest}?endpoint_id={idle}", "/attempt/endpoint/{busy}?with_msg=true"),
		buildGets("/api/v1/app/{typical-app}", "/msg", "/msg?event_types="+unusedLabel, "/msg?tag="+unusedLabel),
		buildGets("/api/v1/app/{paused-app}/endpoint/{paused}/blocked", "", "?ordering_key=account-7", "?ordering_key="+unusedLabel),
	)
	for _, owner := range []string{"/api/v1", largeApp, "/api/v1/app/{typical-app}"} {
		reads = slices.Concat(reads,
			buildGets(owner+"/dead-letter", "", "?order=ascending", "?before={middle}"),
			buildGets(owner+"/ledger", "", "?after={start}", "?after={middle}", "?after={start}&event_types="+rareLabel, "?after={start}&event_types="+unusedLabel))
	}
	for _, kind := range listEndpointKinds() {
		app, endpoint := "/api/v1/app/{"+kind+"-app}", "/endpoint/{"+kind+"}"
		reads = slices.Concat(reads,
			buildGets(app+endpoint, "/stats", "/stats?since={month}&until={now}", "/attempt-stats", "/attempt-stats?since={month}&until={now}"),
			buildGets(app+endpoint+"/msg", "", "?status=0", "?status=1", "?status=2", "?status=3", "?status=4"),
			buildGets(app+"/attempt"+endpoint, "", "?status=0", "?status=2", "?status_code_class=400", "?status_code_class=500"))
	}
	return reads
}

// buildFilterRequests tests each filter with values that match many messages, one and none. It adds pairs of filters that
// each match many messages but have a small intersection.
func buildFilterRequests() (reads []readRequest) {
	for _, list := range []string{"/msg", "/endpoint/{busy}/msg", "/endpoint/{failed}/msg", "/attempt/endpoint/{busy}"} {
		list = largeApp + list + "?"
		reads = slices.Concat(reads,
			buildGets(list, "limit=250", "with_content=false", "order=ascending", "before={middle}", "after={middle}"),
			buildGets(list+"event_types=", eventType, rareLabel, unusedLabel, failedType, rareLabel+"&event_types="+unusedLabel),
			buildGets(list+"channel=", "group-1", rareLabel, unusedLabel),
			buildGets(list+"tag=", "group-1", rareLabel, unusedLabel, "group-1&channel=group-2", "group-1&event_types="+rareLabel))
	}
	return slices.Concat(reads,
		buildGets(largeApp+"/endpoint/{busy}/msg?", "status=2&event_types="+eventType, "status=0&event_types="+failedType, "status=1&tag=group-1"),
		buildGets(largeApp+"/attempt/endpoint/{busy}?", "status=2&event_types="+rareLabel, "status_code_class=500&tag=group-1"))
}

func buildCountRequests() (reads []readRequest) {
	const sinceStart = `{"since":"{start}"}`
	for _, kind := range []string{"busy", "failed", "retrying", "typical"} {
		for _, count := range []string{"recover", "replay-missing", "bulk-replay"} {
			reads = append(reads, readRequest{"/api/v1/app/{" + kind + "-app}/endpoint/{" + kind + "}/" + count + "/count", sinceStart})
		}
	}
	return append(reads, readRequest{largeApp + "/endpoint/{busy}/bulk-replay/count", `{"since":"{start}","tag":"` + rareLabel + `"}`})
}

func buildAdminRequests() []readRequest {
	return buildGets("/api/v1/admin/tenant", "", "/{tenant}", "/{tenant}/api-key", "/{tenant}/usage", "/{tenant}/usage?since={start}&until={now}")
}

func buildPortalRequests() []readRequest {
	const base = "/portal/{large}"
	reads := slices.Concat(
		buildGets(base, "/endpoints", "/endpoints/new", "/messages/{oldest}", "/catalog", "/catalog/"+eventType),
		buildGets(base+"/messages", "", "?status=0", "?status=1", "?status=2", "?status=3", "?type="+eventType, "?type="+rareLabel, "?type="+unusedLabel,
			"?endpoint={idle}", "?period=custom&since={start}&until={middle}"),
		buildGets(base+"/endpoints/{busy}", "/settings", "/secret", "/advanced"),
		buildGets(base+"/endpoints/{failed}", "/replay", "/replay/count"))
	for _, endpoint := range []string{"{busy}", "{failed}", "{idle}"} {
		reads = append(reads, buildGets(base+"/endpoints/"+endpoint, "", "?status=2", "?type="+rareLabel, "/attempts", "/attempts?status=2", "/attempts?type="+rareLabel)...)
	}
	return reads
}

func buildConsoleRequests() []readRequest {
	const console = "/console/{tenant}"
	return slices.Concat(
		buildGets(console, "/overview", "/overview?period=7d", "/overview?period=28d", "/failing", "/dead-letters",
			"/dead-letters?period=custom&since={start}&until={middle}", "/apps", "/event-types", "/keys", "/links", "/settings", "/audit", "/operational/endpoints"),
		buildGets(console+"/search?q=", "customer", "customer-7", "127.0.0.1", rareLabel, unusedLabel, "{oldest}", "{attempt}", "{busy}"),
		buildGets(console+"/apps/", "{large}/endpoints", "{large}/endpoints/{busy}", "{large}/messages", "{typical-app}/messages",
			"{paused-app}/endpoints/{paused}", "{paused-app}/messages", "{retrying-app}/endpoints/{retrying}"))
}
