// Runs every scenario, and then accounts for each method that the client has.
import assert from "node:assert/strict";
import * as configuration from "./configuration.js";
import * as endpoints from "./endpoints.js";
import * as messages from "./messages.js";
import * as roundTrips from "./roundtrip.js";
import { assertFields, assertRejects, svix } from "./support.js";

const unsupported = new RegExp(
  "^(autoconfigSubscription|connector|destination|environment|integration|statistics|streaming|message\\.poller)\\." +
    "|^authentication\\.\\w*[sS]tream|\\.transformation|^endpoint\\.(mcpEvents\\.|\\w+(Oauth|Mtls)Config)|^message\\.createBatch",
);

/** Yields each method of a client resource and its subresources, with its dotted name. */
function* listOperations(resource, path = "") {
  const prototype = Object.getPrototypeOf(resource);
  for (const [key, { get }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (get) yield* listOperations(resource[key], `${path}${key}.`);
    else if (key !== "constructor") yield { name: path + key, resource, prototype, key };
  }
}

const all = [...listOperations(svix)];
const succeeded = new Set();
for (const { name, prototype, key } of all) {
  const original = prototype[key];
  prototype[key] = async function (...args) {
    const result = await original.apply(this, args);
    succeeded.add(name);
    return result;
  };
}

for (const [name, scenario] of Object.entries({ ...configuration, ...endpoints, ...messages, ...roundTrips })) {
  console.log(name);
  await scenario();
}

const missing = all.filter(({ name }) => !succeeded.has(name));
assert.deepEqual(
  missing.map(({ name }) => name).filter((name) => !unsupported.test(name)),
  [],
  "no scenario calls these operations",
);
// A placeholder that is valid as both a path id and a request body.
const placeholder = { toString: () => "anything", events: [], messages: [], delivery: {} };
for (const { name, resource, key } of missing) {
  const error = await assertRejects(resource[key](placeholder, placeholder, placeholder, placeholder), 404).catch((cause) => assert.fail(`${name}: ${cause}`));
  assertFields(error, { code: "not_supported", detail: /not supported/ });
}
console.log(`${succeeded.size} operations work, and ${missing.length} are not supported`);
process.exit();
