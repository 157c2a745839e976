package tree_test

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

func try(f func()) (err error) {
	defer tree.Catch(&err)
	f()
	return nil
}

func TestAttachingPastTheDepthLimitMovesNothing(t *testing.T) {
	root := new(tree.Arena).NewTree()
	deep := root
	for range tree.MaxDepth - 1 {
		deep = deep.AppendFolder("deep")
	}
	moved := root.AppendFolder("moved")
	leaf := moved.AppendFolder("leaf")
	if err := try(func() { deep.Attach(moved, tree.LastChild) }); err == nil || moved.Parent() != root {
		t.Fatalf("got %v, and the parent %s", err, moved.Parent().Name())
	}
	deep.Attach(moved, tree.NextSibling)
	if err := try(func() { leaf.AppendFolder("too deep") }); err == nil || !strings.Contains(err.Error(), "limit of 1024") {
		t.Errorf("got %v", err)
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// One element in a hundred stays. If each kept its slab alive, all 30 MB would.
func TestAnArenaThatChurnsHoldsOnlyWhatIsLeft(t *testing.T) {
	for _, arena := range []*tree.Arena{{Limit: 1 << 20}, {Limit: 1 << 20, Lasting: true}} {
		before, root := liveHeap(), arena.NewTree()
		stale := root.AppendFolder("stale")
		stale.Delete()
		for i := range 200_000 {
			switch e := root.AppendFolder("e"); {
			case i%100 == 0:
			case i%2 == 0:
				e.Delete()
			default:
				e.Pin()
				e.Discard()
			}
		}
		if grown := liveHeap() - before; grown > 4<<20 || !stale.Deleted() || root.FirstChild() == nil {
			t.Errorf("the heap grew by %d bytes; the stale element is deleted: %v", grown, stale.Deleted())
		}
	}
}

func TestALastingArenaSharesNoText(t *testing.T) {
	text := strings.Repeat("x", 100)
	message, source := new(tree.Arena).NewTree(), &node{}
	source.add(0, &node{typ: tree.TypeNameValue, name: text[:1], value: tree.Character(text)})
	message.SetSource(source)

	shared := (&tree.Arena{Lasting: true}).NewTree()
	shared.CopyFrom(message)
	shared.SetValue(tree.Character(text))
	for _, s := range []string{shared.Value().Text(), shared.FirstChild().Name(), shared.FirstChild().Value().Text()} {
		if s == "" || unsafe.StringData(s) == unsafe.StringData(text) {
			t.Errorf("%q is not a copy", s)
		}
	}
}
