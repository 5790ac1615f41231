// Compiled packages call the user's methods, and work on the user's types.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"container/list"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"math"
	"math/big"
	"os"
	"reflect"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type (
	Job struct {
		name string
		cost int
	}
	Jobs    []Job
	Upper   struct{ w io.Writer }
	Ones    int
	Wrapped struct{ inner error }
	Many    []error
	Timeout struct{}
	Guarded struct {
		sync.Mutex
		strings.Builder
	}
	Node struct {
		V    []int
		Next *Node
	}
	key    int
	Header struct {
		Magic uint16
		Size  [2]uint8
	}
)

func (j Jobs) Len() int           { return len(j) }
func (j Jobs) Less(a, b int) bool { return j[a].cost < j[b].cost }
func (j Jobs) Swap(a, b int)      { j[a], j[b] = j[b], j[a] }
func (j *Jobs) Push(x any)        { *j = append(*j, x.(Job)) }
func (j *Jobs) Pop() any {
	last := (*j)[len(*j)-1]
	*j = (*j)[:len(*j)-1]
	return last
}

func (u Upper) Write(b []byte) (int, error) { return u.w.Write(bytes.ToUpper(b)) }
func (o *Ones) Read(b []byte) (int, error) {
	if *o == 0 {
		return 0, io.EOF
	}
	*o--
	return copy(b, "1\n"), nil
}

func (w *Wrapped) Error() string    { return "wrapped: " + w.inner.Error() }
func (w *Wrapped) Unwrap() error    { return w.inner }
func (Many) Error() string          { return "many" }
func (m Many) Unwrap() []error      { return m }
func (Timeout) Error() string       { return "timeout" }
func (Timeout) Timeout() bool       { return true }
func (Timeout) Is(other error) bool { return other == context.DeadlineExceeded }

func sorting() {
	jobs := Jobs{{"c", 3}, {"a", 1}, {"b", 2}}
	sort.Sort(sort.Reverse(jobs))
	fmt.Println(jobs)
	sort.Slice(jobs, func(a, b int) bool { return jobs[a].name < jobs[b].name })
	heap.Push(&jobs, Job{"z", 0})
	fmt.Println(heap.Pop(&jobs), heap.Pop(&jobs))
	many := make([]Job, 100)
	for i := range many {
		many[i] = Job{fmt.Sprint(i), i * 37 % 101}
	}
	slices.SortFunc(many, func(a, b Job) int { return cmp.Or(cmp.Compare(a.cost%7, b.cost%7), cmp.Compare(a.name, b.name)) })
	fmt.Println(many[:5], slices.Insert(many[:2:2], 1, Job{}), slices.Index(many, Job{"1", 37}))
	m := map[key]Job{1: {"x", 1}, 2: {}}
	clone := maps.Clone(m)
	delete(clone, 1)
	fmt.Println(m, clone, slices.Sorted(maps.Keys(m)))
}

func faults() {
	err := fmt.Errorf("top: %w", &Wrapped{Many{io.EOF, Timeout{}, &fs.PathError{Op: "open", Path: "p", Err: fs.ErrExist}}})
	var wrapped *Wrapped
	var timeout interface{ Timeout() bool }
	path, found := errors.AsType[*fs.PathError](err)
	many, _ := errors.AsType[Many](err)
	fmt.Println(err, errors.As(err, &wrapped), wrapped, errors.As(err, &timeout), timeout, path, found, len(many))
	fmt.Println(errors.Is(err, io.EOF), errors.Is(err, Timeout{}), errors.Is(err, Many{}), errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrClosed))
	fmt.Println(errors.Unwrap(err) == wrapped, errors.Join(Timeout{}, io.EOF), map[error]int{Timeout{}: 1}[Timeout{}])
}

func streams() {
	var w io.Writer = Upper{os.Stdout}
	fmt.Fprintln(w, "shout")
	_, stringer := w.(fmt.Stringer)
	_, upper := w.(Upper)
	ones, lines := Ones(3), 0
	for s := bufio.NewScanner(&ones); s.Scan(); {
		lines++
	}
	g := new(Guarded)
	var locker sync.Locker = g
	locker.Lock()
	io.WriteString(g, "built")
	g.Unlock()
	var b bytes.Buffer
	var h Header
	binary.Write(&b, binary.BigEndian, Header{1, [2]uint8{2, 3}})
	binary.Read(&b, binary.LittleEndian, &h)
	fmt.Println(stringer, upper, lines, fmt.Stringer(g), h)
}

func rest() {
	l := list.New()
	l.PushBack(key(1))
	ctx := context.WithValue(context.Background(), key(1), Job{"in", 1})
	fmt.Println(l.Front().Value.(key), ctx.Value(key(1)), ctx.Value(1))
	var p atomic.Pointer[Node]
	a, b := &Node{V: []int{1}}, &Node{V: []int{1}}
	a.Next, b.Next = a, b
	p.Store(a)
	fmt.Println(p.CompareAndSwap(a, b), p.Load() == b, reflect.DeepEqual(a, b), reflect.DeepEqual(a, &Node{}), reflect.DeepEqual(key(1), 1))
	calls := 0
	once := sync.OnceValue(func() Job { calls++; return Job{"once", calls} })
	next, stop := iter.Pull(strings.SplitSeq("a,b", ","))
	defer stop()
	fmt.Println(once(), once())
	for range 3 {
		fmt.Println(next())
	}
	sqrt, upper, seconds := math.Sqrt, strings.NewReplacer("a", "A").Replace, time.Duration.Seconds
	fmt.Println(sqrt(9), upper("banana"), seconds(time.Minute), new(big.Int).Lsh(big.NewInt(1), 70))
}

func main() {
	sorting()
	faults()
	streams()
	rest()
}
