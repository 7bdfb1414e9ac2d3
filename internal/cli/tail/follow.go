package tail

import (
	"context"
	"iter"
	"slices"
	"time"
)

// An entry's timestamp precedes its commit: by seconds for a message, and by the request's duration for an attempt. It
// can therefore appear behind entries that were already printed, so each segment is read again after these delays.
func rereadDelays() []time.Duration {
	return []time.Duration{2 * time.Second, 20 * time.Second, maxCommitDelay}
}

// maxCommitDelay exceeds the longest request timeout.
const maxCommitDelay = 2 * time.Minute

// entry is an item of a list that is being followed.
type entry struct {
	id    string
	time  time.Time
	print func() error
}

// pageQuery selects the entries in [from, before). A zero time is no bound.
type pageQuery struct {
	from, before time.Time
	newestFirst  bool
	pageSize     int
}

// segment is a time range that has been read, and may still gain entries.
type segment struct {
	from, before time.Time
	printed      map[string]bool
	firstRead    time.Time
	delays       []time.Duration
}

// follower prints each entry of a growing list once. It compares server timestamps only with each other, so clock skew
// does not matter.
type follower struct {
	read func(context.Context, pageQuery) iter.Seq2[entry, error]
	// unreadFrom starts the range that has never been read. No new entry can appear before stableBefore.
	unreadFrom, stableBefore time.Time
	segments                 []*segment
}

const maxPageSize = 250

// seek positions the first poll at since or, if since is zero, at the last entries.
func (f *follower) seek(ctx context.Context, since time.Time, last int) error {
	f.unreadFrom = since
	if !since.IsZero() {
		last = 1
	}
	for entry, err := range f.read(ctx, pageQuery{from: since, newestFirst: true, pageSize: min(last, maxPageSize)}) {
		if err != nil {
			return err
		}
		if f.stableBefore.IsZero() {
			f.stableBefore = entry.time.Add(-maxCommitDelay)
		}
		last--
		if last == 0 {
			if since.IsZero() {
				f.unreadFrom = entry.time
			}
			break
		}
	}
	return nil
}

// poll prints the new entries. It can be retried after an error without losing any.
func (f *follower) poll(ctx context.Context) error {
	for _, s := range f.segments {
		if len(s.delays) == 0 || time.Since(s.firstRead) < s.delays[0] {
			continue
		}
		if err := f.reread(ctx, s); err != nil {
			return err
		}
	}
	f.segments = slices.DeleteFunc(f.segments, func(s *segment) bool { return len(s.delays) == 0 })
	return f.readNew(ctx)
}

func (f *follower) reread(ctx context.Context, s *segment) error {
	age := time.Since(s.firstRead)
	for entry, err := range f.read(ctx, pageQuery{from: s.from, before: s.before, pageSize: maxPageSize}) {
		if err == nil && !s.printed[entry.id] {
			s.printed[entry.id] = true
			err = entry.print()
		}
		if err != nil {
			return err
		}
	}
	s.delays = slices.DeleteFunc(s.delays, func(delay time.Duration) bool { return delay <= age })
	return nil
}

func (f *follower) readNew(ctx context.Context) error {
	latest := &segment{from: f.unreadFrom, printed: map[string]bool{}, delays: rereadDelays()}
	if latest.from.Before(f.stableBefore) {
		latest.from = f.stableBefore
	}
	defer func() {
		latest.before = f.unreadFrom
		latest.firstRead = time.Now()
		if len(latest.printed) > 0 {
			f.segments = append(f.segments, latest)
		}
	}()
	for entry, err := range f.read(ctx, pageQuery{from: f.unreadFrom, pageSize: maxPageSize}) {
		if err == nil {
			err = entry.print()
		}
		if err != nil {
			return err
		}
		if !entry.time.Before(latest.from) {
			latest.printed[entry.id] = true
		}
		f.unreadFrom = entry.time.Add(time.Microsecond)
	}
	return nil
}
