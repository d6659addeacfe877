package sched

// An idleQueue lists executors in the order in which they joined it.
type idleQueue struct {
	first, last *executor
	joins       int64
}

type idleLink struct {
	previous, next *executor
	joined         int64 // rises along the queue; zero outside it
}

func (q *idleQueue) add(e *executor) {
	if e.joined != 0 {
		return
	}
	q.joins++
	e.idleLink = idleLink{previous: q.last, joined: q.joins}
	if q.last == nil {
		q.first = e
	} else {
		q.last.next = e
	}
	q.last = e
}

func (q *idleQueue) remove(e *executor) {
	if e.joined == 0 {
		return
	}
	if e.previous == nil {
		q.first = e.next
	} else {
		e.previous.next = e.next
	}
	if e.next == nil {
		q.last = e.previous
	} else {
		e.next.previous = e.previous
	}
	e.idleLink = idleLink{}
}

// An idleScan searches the idle queue again and again without looking twice at
// an executor that it has declined. That keeps the cost of an event flat while
// many executors stand idle for want of local work. Reset it to the zero value
// when a declined executor may have become suitable.
type idleScan struct {
	declined *executor // the last in the queue that was, if still there
	upTo     int64     // all that joined up to this were declined
}

func (scan *idleScan) find(q *idleQueue, suits func(*executor) bool) *executor {
	if d := scan.declined; d != nil && (d.joined == 0 || d.joined > scan.upTo) {
		for d = q.last; d != nil && d.joined > scan.upTo; {
			d = d.previous
		}
		scan.declined = d
	}
	e := q.first
	if scan.declined != nil {
		e = scan.declined.next
	}
	for ; e != nil && !suits(e); e = e.next {
		scan.declined, scan.upTo = e, e.joined
	}
	return e
}
