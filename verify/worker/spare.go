package worker

import "context"

type spareKey struct{}

// Spare marks long work that nothing else may have to wait for. Its workers are beyond the pool's number,
// so the caller must limit how many run at once.
func Spare(ctx context.Context) context.Context { return context.WithValue(ctx, spareKey{}, true) }

// acquireSpare is Acquire for spare work.
func (p *Pool) acquireSpare(ctx context.Context, wanted key, request importRequest, affinity string) (w *Worker, err error) {
	w, _ = p.takeIdle(wanted, affinity)
	if w == nil {
		w, err = p.start(ctx, wanted, request)
	}
	if err == nil {
		w.slotless = true
	}
	return w, err
}
