package tree

// Shelve does now what a large arena would do later.
func (e *Element) Shelve() { e.shelve() }

// Used returns the bytes that count against the limit.
func (a *Arena) Used() int { return a.used }
