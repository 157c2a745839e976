// Package tree is the logical message tree. It knows no format and no language.
//
// The elements of one message come from one [Arena] and belong to one
// goroutine. A folder's children may be produced on first use by a [Source],
// and a copy shares its original's children until either side changes.
// A large folder's children are produced in parts, and freed behind a walk.
//
// # References
//
// A pointer to an element may be kept until its arena is Reset, and never comes
// to mean another element. Its holder calls [Element.Pin] if the element is to
// outlast [Element.Discard], and checks [Element.Deleted] before each use.
//
// # Errors
//
// Laziness means that almost any call can fail: looking at a folder may parse
// a malformed body, and adding an element may pass a limit. Rather than have
// every step of every path return an error, such a call unwinds the stack with
// [Throw]. A function that uses a tree and returns an error starts with
//
//	defer tree.Catch(&err)
//
// A tree is still consistent after a throw.
package tree

type thrown struct{ error }

// Throw unwinds the stack to the nearest Catch.
func Throw(err error) { panic(thrown{err}) }

// Catch stores a thrown error in *err. It must be deferred. Other panics go on.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case thrown:
		*err = r.error
	default:
		panic(r)
	}
}
