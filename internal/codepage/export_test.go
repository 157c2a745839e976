package codepage

import (
	"maps"
	"slices"
)

// CCSIDs lists those that Lookup finds, in order.
func CCSIDs() []int32 {
	all := slices.Concat(slices.Collect(maps.Keys(encodings)), slices.Collect(maps.Keys(sameAs)), slices.Collect(maps.Keys(tables())))
	slices.Sort(all)
	return all[1:] // 0 is no page of its own
}
