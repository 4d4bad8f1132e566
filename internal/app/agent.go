package app

import (
	"context"

	"github.com/qedmesh/qedmesh/internal/daemon"
)

// Take claims a goal for an agent, and returns what is needed to work on it.
func Take(ctx context.Context, options daemon.Options, request daemon.TakeRequest) (daemon.Taking, error) {
	request.Target = FromHere(request.Target)
	if request.Goal == "" { // the choice needs every goal
		return Call(ctx, options, daemon.TakeRoute, request)
	}
	return callAbout(ctx, options, daemon.TakeRoute, request)
}

// Offer hands in a proof, a sketch or a disproof.
func Offer(ctx context.Context, options daemon.Options, request daemon.OfferRequest) (daemon.Offering, error) {
	request.Target = FromHere(request.Target)
	return callAbout(ctx, options, daemon.OfferRoute, request)
}

// Drop gives a goal up.
func Drop(ctx context.Context, options daemon.Options, request daemon.DropRequest) (daemon.Dropping, error) {
	request.Target, options.Workers = FromHere(request.Target), 0
	return callAbout(ctx, options, daemon.DropRoute, request)
}
