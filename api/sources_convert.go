package api

import (
	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/providers"
	"github.com/surehook/surehook/internal/service/sources"
)

// toSourceType returns the closest type that Svix's clients know, because they throw on any other.
func toSourceType(provider providers.Name) wire.SourceType {
	switch provider {
	case providers.Stripe, providers.GitHub, providers.Meta, providers.Shopify:
		return wire.SourceType(provider)
	case providers.StandardWebhooks:
		return wire.SourceTypeSvix
	default:
		return wire.SourceTypeGenericWebhook
	}
}

// resolveProvider returns "" for generic-webhook without a provider, which is all that Svix's clients can send back for
// such a source. That must not disable its verification.
func resolveProvider(in wire.SourceIn) (providers.Name, error) {
	given := providers.Name(valueOrZero(in.Provider))
	for _, provider := range providers.Names() {
		switch {
		case toSourceType(provider) != in.Type:
		case in.Type == wire.SourceTypeGenericWebhook && toSourceType(given) == in.Type:
			return given, nil
		case given == "" || given == provider:
			return provider, nil
		default:
			return "", apperr.NewInvalidField("provider", "does not go with the type %s", in.Type)
		}
	}
	return "", apperr.NewInvalidField("type", "must be stripe, github, meta, shopify, svix, or generic-webhook with the provider razorpay, hmac or none; "+
		"other types are not supported")
}

func toSourceFields(in wire.SourceIn) (sources.Fields, error) {
	provider, err := resolveProvider(in)
	c := valueOrZero(in.Config)
	return sources.Fields{
		Name: in.Name, UID: valueOrZero(in.UID), Metadata: in.Metadata, Provider: provider, Secret: valueOrZero(c.Secret), VerifyToken: valueOrZero(c.VerifyToken),
		Options: providers.Options{
			ToleranceSeconds: toLimit(c.ToleranceSeconds), UniqueBodies: valueOrZero(c.UniqueBodies),
			SignatureHeader: valueOrZero(c.SignatureHeader), SignaturePrefix: valueOrZero(c.SignaturePrefix),
			Algorithm: providers.Algorithm(valueOrZero(c.Algorithm)), Encoding: providers.Encoding(valueOrZero(c.Encoding)),
			SignedContent: valueOrZero(c.SignedContent), TimestampHeader: valueOrZero(c.TimestampHeader),
			IDHeader: valueOrZero(c.IDHeader), IDPointers: c.IDPointers, TypeHeader: valueOrZero(c.TypeHeader), TypePointer: valueOrZero(c.TypePointer),
		},
	}, err
}

// keepSourceOptions restores the options that config lacks. Svix's clients have none of them.
func keepSourceOptions(options *providers.Options, stored providers.Options, config bodyMembers) {
	keepIfAbsent(&options.ToleranceSeconds, stored.ToleranceSeconds, config, "toleranceSeconds")
	keepIfAbsent(&options.UniqueBodies, stored.UniqueBodies, config, "uniqueBodies")
	keepIfAbsent(&options.SignatureHeader, stored.SignatureHeader, config, "signatureHeader")
	keepIfAbsent(&options.SignaturePrefix, stored.SignaturePrefix, config, "signaturePrefix")
	keepIfAbsent(&options.Algorithm, stored.Algorithm, config, "algorithm")
	keepIfAbsent(&options.Encoding, stored.Encoding, config, "encoding")
	keepIfAbsent(&options.SignedContent, stored.SignedContent, config, "signedContent")
	keepIfAbsent(&options.TimestampHeader, stored.TimestampHeader, config, "timestampHeader")
	keepIfAbsent(&options.IDHeader, stored.IDHeader, config, "idHeader")
	keepIfAbsent(&options.IDPointers, stored.IDPointers, config, "idPointers")
	keepIfAbsent(&options.TypeHeader, stored.TypeHeader, config, "typeHeader")
	keepIfAbsent(&options.TypePointer, stored.TypePointer, config, "typePointer")
}

func toSourceOut(s sources.Source) wire.SourceOut {
	o, counts := s.Options, s.Counts
	return wire.SourceOut{
		ID: s.PublicID(), UID: nilIfZero(s.UID), Name: s.Name, Metadata: s.Metadata, CreatedAt: s.ID.Time(), UpdatedAt: s.UpdatedAt.UTC(),
		Type: toSourceType(s.Provider), Provider: wire.SourceProvider(s.Provider), IngestURL: nilIfZero(s.IngestURL), HasSecret: s.HasSecret,
		OldSecretsUntil: nilIfZeroTime(s.OldSecretsUntil), OldUrlsUntil: nilIfZeroTime(s.OldURLsUntil),
		Config: wire.SourceConfigOut{
			ToleranceSeconds: nilIfZero(o.ToleranceSeconds), UniqueBodies: nilIfZero(o.UniqueBodies),
			SignatureHeader: nilIfZero(o.SignatureHeader), SignaturePrefix: nilIfZero(o.SignaturePrefix),
			Algorithm: nilIfZero(wire.SignatureAlgorithm(o.Algorithm)), Encoding: nilIfZero(wire.SignatureEncoding(o.Encoding)),
			SignedContent: nilIfZero(o.SignedContent), TimestampHeader: nilIfZero(o.TimestampHeader),
			IDHeader: nilIfZero(o.IDHeader), IDPointers: o.IDPointers, TypeHeader: nilIfZero(o.TypeHeader), TypePointer: nilIfZero(o.TypePointer),
		},
		Counts: wire.SourceCounts{
			Accepted: counts.Accepted, Repeated: counts.Repeated, Rejected: counts.Rejected, TooLarge: counts.TooLarge,
			LastAcceptedAt: nilIfZeroTime(counts.LastAcceptedAt), LastRejectedAt: nilIfZeroTime(counts.LastRejectedAt),
			LastRejection: nilIfZero(counts.LastRejection),
		},
	}
}
