package model

// Configuration is an application and its tenant as they were at one revision.
// The revision increases with every change to either, to their endpoints, or to the tenant's event types.
type Configuration struct {
	Revision int64
	// TenantVersion is the part of Revision that the tenant and its event types contribute.
	TenantVersion int64
	Tenant        Tenant
	App           Application
}

// Target is everything that a worker needs to deliver to one endpoint.
type Target struct {
	Configuration
	Endpoint    Endpoint
	Credentials Credentials
	// CredentialsErr is set if this process cannot decrypt the credentials.
	CredentialsErr error
}
