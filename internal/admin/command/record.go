package command

import (
	"maps"
	"math"
	"time"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

// A record is a status being filled in, by the keywords of its table.
type record object.Definition

// statusOf starts a record with whichever of some attributes its table has.
func statusOf(t *object.Type, name string, from mq.Attributes) record {
	r := record{t, mq.Attributes{}}
	maps.Copy(r.Attributes, from)
	r.Attributes[t.Key.Selector] = mq.Value{Text: name}
	if t.Selects != nil && t.Family() != object.TopicStatus { // whose type IBM MQ does not show
		r.Attributes[t.Selects.Selector] = mq.Value{Int: t.Value}
	}
	return r
}

func (r record) number(keyword string, n int) record {
	r.Attributes[r.Type.Selector(keyword)] = mq.Value{Int: int32(min(n, math.MaxInt32))}
	return r
}

func (r record) text(keyword, text string) record {
	r.Attributes[r.Type.Selector(keyword)] = mq.Value{Text: text}
	return r
}

// word gives one of the attribute's choices.
func (r record) word(keyword, word string) record {
	a := r.Type.Named(keyword)
	r.Attributes[a.Selector], _ = a.Parse(word)
	return r
}

func (r record) either(keyword string, on bool, ifOn, ifOff string) record {
	if on {
		return r.word(keyword, ifOn)
	}
	return r.word(keyword, ifOff)
}

func (r record) flag(keyword string, on bool) record { return r.either(keyword, on, "YES", "NO") }

func (r record) id(keyword string, id mq.ID) record { return r.text(keyword, hexOf(id)) }

func hexOf(id mq.ID) string { return mq.BytesValue(id[:]).Text }

// moment leaves both blank for the zero time.
func (r record) moment(date, clock string, t time.Time) record {
	if t.IsZero() {
		return r.text(date, "").text(clock, "")
	}
	return r.text(date, t.Local().Format(time.DateOnly)).text(clock, t.Local().Format("15.04.05"))
}

func (r record) done() object.Definition { return object.Definition(r) }
