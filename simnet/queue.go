package simnet

import "time"

// An appointment is something that happens at a time. Those of one instant
// happen in the order in which they were made.
type appointment struct {
	at     time.Duration
	serial uint64
	do     func()
}

func (a appointment) before(b appointment) bool {
	return a.at < b.at || a.at == b.at && a.serial < b.serial
}

// queue is a binary heap of appointments. It is typed by hand because
// container/heap would allocate twice for each of the millions in a run.
type queue struct {
	heap   []appointment
	serial uint64
}

func (q *queue) push(at time.Duration, do func()) {
	q.serial++
	added := appointment{at, q.serial, do}
	q.heap = append(q.heap, added)
	i := len(q.heap) - 1
	for ; i > 0 && added.before(q.heap[(i-1)/2]); i = (i - 1) / 2 {
		q.heap[i] = q.heap[(i-1)/2]
	}
	q.heap[i] = added
}

func (q *queue) pop() appointment {
	size := len(q.heap) - 1
	first, last := q.heap[0], q.heap[size]
	i := 0
	for child := 1; child < size; i, child = child, 2*child+1 {
		if child+1 < size && q.heap[child+1].before(q.heap[child]) {
			child++
		}
		if last.before(q.heap[child]) {
			break
		}
		q.heap[i] = q.heap[child]
	}
	q.heap[i], q.heap[size] = last, appointment{}
	q.heap = q.heap[:size]
	return first
}
