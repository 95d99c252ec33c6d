package protocol

// queue is a ring that grows as needed.
type queue[T any] struct {
	items       []T // a power of two
	head, count int
}

// keptRoom is the most that an empty queue keeps, so that one burst does not cost memory for good.
const keptRoom = 1024

func (q *queue[T]) len() int { return q.count }

func (q *queue[T]) at(i int) *T { return &q.items[(q.head+i)&(len(q.items)-1)] }

func (q *queue[T]) push(item T) {
	if q.count == len(q.items) {
		items := make([]T, max(2*q.count, 4))
		copy(items[copy(items, q.items[q.head:]):], q.items[:q.head])
		q.items, q.head = items, 0
	}
	*q.at(q.count) = item
	q.count++
}

func (q *queue[T]) pop() (item T) {
	first := q.at(0)
	item, *first = *first, item
	q.head = (q.head + 1) & (len(q.items) - 1)
	if q.count--; q.count == 0 && len(q.items) > keptRoom {
		*q = queue[T]{}
	}
	return item
}
